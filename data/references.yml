# What the paragraph of method in notebook 07 cites. `of` names the algorithms, datasets or
# samplers that an entry is cited for, and `short` is how plain text cites it. The datasets
# facebook-music, steam and anime have no paper that we can vouch for: see README.md.

cremonesi2010:
  of: [popular]
  short: Cremonesi et al., 2010
  bibtex: |
    @inproceedings{cremonesi2010,
      author = {Cremonesi, Paolo and Koren, Yehuda and Turrin, Roberto},
      title = {Performance of Recommender Algorithms on Top-{N} Recommendation Tasks},
      booktitle = {Proceedings of RecSys},
      year = {2010},
    }

resnick1994:
  of: [uknn]
  short: Resnick et al., 1994
  bibtex: |
    @inproceedings{resnick1994,
      author = {Resnick, Paul and Iacovou, Neophytos and Suchak, Mitesh and Bergstrom, Peter and Riedl, John},
      title = {{GroupLens}: An Open Architecture for Collaborative Filtering of Netnews},
      booktitle = {Proceedings of CSCW},
      year = {1994},
    }

karypis2001:
  of: [iknn]
  short: Karypis, 2001
  bibtex: |
    @inproceedings{karypis2001,
      author = {Karypis, George},
      title = {Evaluation of Item-Based Top-{N} Recommendation Algorithms},
      booktitle = {Proceedings of CIKM},
      year = {2001},
    }

hu2008:
  of: [wmf]
  short: Hu et al., 2008
  bibtex: |
    @inproceedings{hu2008,
      author = {Hu, Yifan and Koren, Yehuda and Volinsky, Chris},
      title = {Collaborative Filtering for Implicit Feedback Datasets},
      booktitle = {Proceedings of ICDM},
      year = {2008},
    }

steck2019:
  of: [ease]
  short: Steck, 2019
  bibtex: |
    @inproceedings{steck2019,
      author = {Steck, Harald},
      title = {Embarrassingly Shallow Autoencoders for Sparse Data},
      booktitle = {Proceedings of The Web Conference},
      year = {2019},
    }

paudel2016:
  of: [rp3beta]
  short: Paudel et al., 2016
  bibtex: |
    @article{paudel2016,
      author = {Paudel, Bibek and Christoffel, Fabian and Newell, Chris and Bernstein, Abraham},
      title = {Updatable, Accurate, Diverse, and Scalable Recommendations for Interactive Applications},
      journal = {ACM Transactions on Interactive Intelligent Systems},
      volume = {7},
      number = {1},
      year = {2016},
    }

ning2011:
  of: [slim]
  short: Ning and Karypis, 2011
  bibtex: |
    @inproceedings{ning2011,
      author = {Ning, Xia and Karypis, George},
      title = {{SLIM}: Sparse Linear Methods for Top-{N} Recommender Systems},
      booktitle = {Proceedings of ICDM},
      year = {2011},
    }

rendle2009:
  of: [bpr]
  short: Rendle et al., 2009
  bibtex: |
    @inproceedings{rendle2009,
      author = {Rendle, Steffen and Freudenthaler, Christoph and Gantner, Zeno and Schmidt-Thieme, Lars},
      title = {{BPR}: {Bayesian} Personalized Ranking from Implicit Feedback},
      booktitle = {Proceedings of UAI},
      year = {2009},
    }

carbonell1998:
  of: [mmr]
  short: Carbonell and Goldstein, 1998
  bibtex: |
    @inproceedings{carbonell1998,
      author = {Carbonell, Jaime and Goldstein, Jade},
      title = {The Use of {MMR}, Diversity-Based Reranking for Reordering Documents and Producing Summaries},
      booktitle = {Proceedings of SIGIR},
      year = {1998},
    }

steck2018:
  of: [calibration]
  short: Steck, 2018
  bibtex: |
    @inproceedings{steck2018,
      author = {Steck, Harald},
      title = {Calibrated Recommendations},
      booktitle = {Proceedings of RecSys},
      year = {2018},
    }

akiba2019:
  of: [tpe]
  short: Akiba et al., 2019
  bibtex: |
    @inproceedings{akiba2019,
      author = {Akiba, Takuya and Sano, Shotaro and Yanase, Toshihiko and Ohta, Takeru and Koyama, Masanori},
      title = {Optuna: A Next-Generation Hyperparameter Optimization Framework},
      booktitle = {Proceedings of KDD},
      year = {2019},
    }

harper2015:
  of: [ml-1m, ml-100k, ml-latest-small, sample]
  short: Harper and Konstan, 2015
  bibtex: |
    @article{harper2015,
      author = {Harper, F. Maxwell and Konstan, Joseph A.},
      title = {The {MovieLens} Datasets: History and Context},
      journal = {ACM Transactions on Interactive Intelligent Systems},
      volume = {5},
      number = {4},
      year = {2015},
    }

cantador2011:
  of: [lastfm, hetrec-ml]
  short: Cantador et al., 2011
  bibtex: |
    @inproceedings{cantador2011,
      author = {Cantador, Iv{\'a}n and Brusilovsky, Peter and Kuflik, Tsvi},
      title = {Second Workshop on Information Heterogeneity and Fusion in Recommender Systems},
      booktitle = {Proceedings of RecSys},
      year = {2011},
    }

canamares2018:
  of: [cm100k]
  short: Cañamares and Castells, 2018
  bibtex: |
    @inproceedings{canamares2018,
      author = {Ca{\~n}amares, Roc{\'i}o and Castells, Pablo},
      title = {Should {I} Follow the Crowd? {A} Probabilistic Analysis of the Effectiveness of Popularity in Recommender Systems},
      booktitle = {Proceedings of SIGIR},
      year = {2018},
    }

schnabel2016:
  of: [coat]
  short: Schnabel et al., 2016
  bibtex: |
    @inproceedings{schnabel2016,
      author = {Schnabel, Tobias and Swaminathan, Adith and Singh, Ashudeep and Chandak, Navin and Joachims, Thorsten},
      title = {Recommendations as Treatments: Debiasing Learning and Evaluation},
      booktitle = {Proceedings of ICML},
      year = {2016},
    }

dooms2013:
  of: [movietweetings]
  short: Dooms et al., 2013
  bibtex: |
    @inproceedings{dooms2013,
      author = {Dooms, Simon and De Pessemier, Toon and Martens, Luc},
      title = {{MovieTweetings}: A Movie Rating Dataset Collected from {Twitter}},
      booktitle = {CrowdRec Workshop at RecSys},
      year = {2013},
    }

mcauley2015:
  of: [amazon-toys]
  short: McAuley et al., 2015
  bibtex: |
    @inproceedings{mcauley2015,
      author = {McAuley, Julian and Targett, Christopher and Shi, Qinfeng and van den Hengel, Anton},
      title = {Image-Based Recommendations on Styles and Substitutes},
      booktitle = {Proceedings of SIGIR},
      year = {2015},
    }

wang2013:
  of: [citeulike-a]
  short: Wang et al., 2013
  bibtex: |
    @inproceedings{wang2013,
      author = {Wang, Hao and Chen, Binyi and Li, Wu-Jun},
      title = {Collaborative Topic Regression with Social Regularization for Tag Recommendation},
      booktitle = {Proceedings of IJCAI},
      year = {2013},
    }

ziegler2005:
  of: [bookcrossing]
  short: Ziegler et al., 2005
  bibtex: |
    @inproceedings{ziegler2005,
      author = {Ziegler, Cai-Nicolas and McNee, Sean M. and Konstan, Joseph A. and Lausen, Georg},
      title = {Improving Recommendation Lists through Topic Diversification},
      booktitle = {Proceedings of WWW},
      year = {2005},
    }

anelli2023:
  of: [allrecipes]
  short: Anelli et al., 2023
  bibtex: |
    @inproceedings{anelli2023,
      author = {Anelli, Vito Walter and Malitesta, Daniele and Pomo, Claudio and Bellog{\'i}n, Alejandro and Di Sciascio, Eugenio and Di Noia, Tommaso},
      title = {Challenging the Myth of Graph Collaborative Filtering: A Reasoned and Reproducibility-Driven Analysis},
      booktitle = {Proceedings of RecSys},
      year = {2023},
    }
