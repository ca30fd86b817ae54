algorithms:
- popular
- iknn
data:
- likes.csv
n: 5
tune: false
