# The datasets that are known by name. `read` names the layout, and `ratings` is the number of rows
# that the official copy has. Unless an entry says otherwise, it holds stars and is from GroupLens.

lastfm:
  title: HetRec 2011 Last.fm (Cantador, Brusilovsky and Kuflik); any listening counts as a like
  archive: hetrec2011/hetrec2011-lastfm-2k.zip
  sha256: 6738f48195667ff03caaab4d32ca9a3133d8cc026b7c3cdaf6ce1010e913c59c
  ratings: 92834
  read: lastfm
  feedback: likes

hetrec-ml:
  title: HetRec 2011 MovieLens (Cantador, Brusilovsky and Kuflik; GroupLens)
  archive: hetrec2011/hetrec2011-movielens-2k-v2.zip
  sha256: 6f03917faa2a2914a4f100a130f4fd40412785b0629950ef72e605406c91f52e
  ratings: 855598
  read: hetrec_ml

ml-1m:
  title: MovieLens 1M (GroupLens)
  archive: movielens/ml-1m.zip
  sha256: a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20
  ratings: 1000209
  read: ml_1m

ml-100k:
  title: MovieLens 100K (GroupLens)
  archive: movielens/ml-100k.zip
  sha256: 50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229
  ratings: 100000
  read: ml_100k

ml-latest-small:
  title: MovieLens latest-small, September 2018 edition (GroupLens)
  archive: movielens/ml-latest-small.zip
  sha256: 696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436
  ratings: 100836
  read: movielens

cm100k:
  title: 'CM100k (Cañamares and Castells): ratings from 1 to 4, so set min_rating to 3 for likes'
  archive: datasets/cm100k/data.txt
  sha256: d8d5f446a9ec6df158bf172426088e609a5c3f63eb87df7b805dd19b7dfa4402
  ratings: 103584
  read: cm100k
  site: https://raw.githubusercontent.com/ir-uam/SIGIR2018/a45528ec5a4bd2a7c338000e078b282ad6a84424/

sample:
  title: An earlier edition of MovieLens latest-small (GroupLens), shipped with recfolio
  archive: sample.zip
  sha256: ''
  ratings: 100004
  read: movielens
