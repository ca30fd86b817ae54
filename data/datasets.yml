# The datasets that are known by name. Unless an entry says otherwise, it is from GroupLens and
# holds stars from 1 to 5, of which 4 or more are a like. `label` is its name in figures.
# `ratings` is the number of pairs of a user and an item in the official copy. `more_files` gives
# the checksums of any further downloads. A copy that is not the archive itself is checked by
# `content` and `details`, the two hashes that `content_hashes` in io/named.py gives.
#
# `read` describes plain files: their names, their columns in order, `sep` (a tab by default),
# `header` (null if there is none), `dtype` (text by default), and a file of `items` with its
# `item_columns` (id, name and genres by default). Or it names a reader in io/named.py.

lastfm:
  label: Last.fm
  title: HetRec 2011 Last.fm (Cantador, Brusilovsky and Kuflik); any listening counts as a like
  archive: hetrec2011/hetrec2011-lastfm-2k.zip
  sha256: 6738f48195667ff03caaab4d32ca9a3133d8cc026b7c3cdaf6ce1010e913c59c
  ratings: 92834
  content: '64e5dedc206bfd3995df938b'
  details: '271b644f4ea29839c183b54e'
  read: lastfm
  feedback: likes

hetrec-ml:
  label: HetRec MovieLens
  title: HetRec 2011 MovieLens (Cantador, Brusilovsky and Kuflik; GroupLens)
  archive: hetrec2011/hetrec2011-movielens-2k-v2.zip
  sha256: 6f03917faa2a2914a4f100a130f4fd40412785b0629950ef72e605406c91f52e
  ratings: 855598
  read: hetrec_ml

ml-1m:
  label: MovieLens 1M
  title: MovieLens 1M (GroupLens)
  archive: movielens/ml-1m.zip
  sha256: a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20
  ratings: 1000209
  content: '1ccde981933914d9071d0d53'
  read: {files: [ratings.dat], columns: [user, item, rating, time], items: movies.dat, sep: '::', header: null, dtype: int64}

ml-100k:
  label: MovieLens 100K
  title: MovieLens 100K (GroupLens)
  archive: movielens/ml-100k.zip
  sha256: 50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229
  ratings: 100000
  content: '3f890f4c2d8654a4f379f497'
  details: '8f8af879ca61b883bf012e90'
  read: ml_100k

ml-latest-small:
  label: MovieLens latest-small
  title: MovieLens latest-small, September 2018 edition (GroupLens)
  archive: movielens/ml-latest-small.zip
  sha256: 696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436
  ratings: 100836
  content: 'eab211537401c6d8d2d9ca3f'
  details: '0d09b45551581af93e4f60ee'
  read: &commas {files: [ratings.csv], columns: [user, item, rating, time], items: movies.csv, sep: ','}

cm100k:
  title: 'CM100k (Cañamares and Castells): ratings from 1 to 4, so set min_rating to 3 for likes'
  archive: datasets/cm100k/data.txt
  sha256: d8d5f446a9ec6df158bf172426088e609a5c3f63eb87df7b805dd19b7dfa4402
  ratings: 103584
  content: '9ef4cc2f52fafd181f3b6eb7'
  details: '05442e6412c7f7f17f2ba785'
  read: {files: [data.txt], columns: [user, item, rating, known], header: null, dtype: int64}
  site: https://raw.githubusercontent.com/ir-uam/SIGIR2018/a45528ec5a4bd2a7c338000e078b282ad6a84424/

coat:
  label: Coat
  title: Coat (Schnabel, Swaminathan, Singh, Chandak and Joachims), with the chosen and the random coats together
  site: https://raw.githubusercontent.com/CrazyDumpling/CDR_CIKM2023/6b4e6cca3df23b8d85b38fdc2e7eb5c812861ea9/
  archive: data/coat/train.ascii
  sha256: f9088c6e95fa9a42e8be6a92fc77252b95b969e34ed1299c611420da68680873
  more_files:
    data/coat/test.ascii: 51fa28550f5bedebc6959d0e7b5e242b173c3c8d16317c7e49b89441304504ce
  ratings: 11234
  content: '82005747f824df094ee4fd1b'
  details: '084b4e405da45d6f30d59510'
  read: coat

facebook-music:
  label: Facebook music
  title: Facebook likes of musicians (Linked Open Data challenge, ESWC 2015)
  site: https://raw.githubusercontent.com/nailson/lodrecsys15/5f5851c10f759caabce68ed9d2cd123818dfdb8a/
  archive: data/training_likes_music.dat
  sha256: 34332b44dbacdd97794f5755f2e7b5bb81f110122a3837cfc88f94f23b106431
  ratings: 1093851
  content: '607d86614e21106e735b860a'
  details: '242efa40087e379756f6015b'
  read: {files: [training_likes_music.dat], columns: [user, item], header: null}
  feedback: likes

movietweetings:
  label: MovieTweetings
  title: MovieTweetings 100K (Dooms, De Pessemier and Martens); 8 or more out of 10 is a like
  site: https://raw.githubusercontent.com/sidooms/MovieTweetings/4d8280a3f1ea83e3e23f13d1710d19f43564274f/
  archive: snapshots/100K/ratings.dat
  sha256: c0dd868c2632d10002ebc928ddc5345f33adeaa59eca52c2941c26a2c5e36fd6
  more_files:
    snapshots/100K/movies.dat: e63fb84bc734e3c574f135634a40d3cbafab22b8f94f5fc0b80f80d1d2076efc
  ratings: 100000
  content: 'e52bd47cbc8fc17f527fbead'
  details: '51707bbd5845ef7666b6ee79'
  read: {files: [ratings.dat], columns: [user, item, rating, time], items: movies.dat, sep: '::', header: null}
  liked_from: 8
  top_rating: 10

amazon-toys:
  label: Amazon toys
  title: Amazon's reviews of toys and games (McAuley, Targett, Shi and van den Hengel)
  site: https://raw.githubusercontent.com/PreferredAI/static-data/5c900be679a4194a715a4a5dd6190ccfa8f18394/
  archive: cornac/datasets/amazon_toy/rating.zip
  sha256: 1438e5bd1bd10b437b1c3e4d974a8b356802a8091ac856851286bf53fedeb28d
  ratings: 167597
  content: '34e3ca37c4826ebfa8ce9635'
  details: 'd5b92ad268417d8f5f299506'
  read: {files: [rating.txt], columns: [user, item, rating, time], sep: ',', header: null}

citeulike-a:
  label: CiteULike
  title: The scientific papers that users of CiteULike saved (Wang, Chen and Li)
  site: https://raw.githubusercontent.com/js05212/citeulike-a/91b603922d7f2d3db18071d4798bf78c9c5d1680/
  archive: users.dat
  sha256: 53211d82c14ff261e595634d285ed9fbf8049cf81dcb751d924d695b9612a02c
  ratings: 204986
  content: '3ae55c653fd86dad939b178b'
  details: '4e1385691f187823843f17db'
  read: citeulike
  feedback: likes

steam:
  label: Steam
  title: Games on Steam (Kaggle's steam-video-games); any playing counts as a like
  site: &caserec https://raw.githubusercontent.com/caserec/Datasets-for-Recommender-Systems/4180b4dc4103452c591a1718560d29bdf1f48540/
  archive: Processed%20Datasets/Steam/steam.zip
  sha256: befdc608cb06f83b97f9d7a34437ca3d76a8ad648dd9304d837ebe3fdf92a77e
  ratings: 70477
  content: '420c9dbdcf32951e7ee58771'
  details: 'fb94fb68d65e2311b648bc9d'
  read: {files: [game_play.dat], columns: [user, item], items: item_info.dat, item_columns: [item, name]}
  feedback: likes

anime:
  label: MyAnimeList
  title: 5,000 users of MyAnimeList (Kaggle's anime-recommendations-database); 8 or more out of 10 is a like
  site: *caserec
  archive: Processed%20Datasets/Anime/anime.zip
  sha256: 99882032ba25342e7e15e9669f93d596ae1ce1d95ed40dd6199b27e943f9a925
  ratings: 419943
  content: '2d8abe48e23192c533f2704d'
  details: '36d8ba765c1c4a8321a43d32'
  read: {files: [anime_ratings.dat], columns: [user, item, rating], items: anime_info.dat}
  liked_from: 8
  top_rating: 10

bookcrossing:
  label: Book-Crossing
  title: A subset of Book-Crossing (Ziegler, McNee, Konstan and Lausen); any book that a user lists is a like
  site: *caserec
  archive: Processed%20Datasets/BookCrossing/book_crossing.zip
  sha256: a796eb89e3200a91eb48161079a9abbba0a8e89e1df27bfbd63d8f6b2f7927d8
  ratings: 272678
  content: '2e8d30a015e629915d28a1e3'
  details: '9e4c57a73cf4c7d726897d08'
  read: {files: [book_history.dat], columns: [user, item], items: items_info.dat, item_columns: [item, isbn, name]}
  feedback: likes

allrecipes:
  label: Allrecipes
  title: Ratings of recipes on Allrecipes, as filtered by Anelli et al. (2023)
  site: https://raw.githubusercontent.com/sisinflab/Graph-RSs-Reproducibility/57423d1503d5312815d515ce94b1caa5b4bad1a9/
  archive: data/allrecipes/train.tsv
  sha256: eea9721d92c115b88e774f39d2651c477c89b834f076cc307e3fe134e7b55c9c
  more_files:
    data/allrecipes/validation.tsv: 354e09a0cb206a91742f5c45584f4e82551f37c0be0868046e0b90ba0f21b058
    data/allrecipes/test.tsv: af45c1eb5cb45900e97fe17eddf85ad760ed0cfbceb748d694349fe0a977651f
  ratings: 135735
  content: '0073abcb1171f81d57b860d1'
  details: 'ba46e182faa77b6fe0aebdba'
  read: {files: [train.tsv, validation.tsv, test.tsv], columns: [user, item, rating], header: null}

sample:
  title: An earlier edition of MovieLens latest-small (GroupLens), shipped with recfolio
  archive: sample.zip
  sha256: ''
  ratings: 100004
  read: *commas
