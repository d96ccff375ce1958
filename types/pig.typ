true, next :: fact -> bool.
legal, does :: player -> action -> bool.
goal :: player -> score -> bool.
terminal :: bool.
role :: player -> bool.

0, 50, 100 :: score.
first, second, random :: player.
opponent :: player -> player -> bool.
control :: player -> fact.
noop, roll, hold :: action.

1, 2, 3, 4, 5, 6 :: face.
face :: face -> bool.
next_face :: face -> face -> bool.
n0, n1, n2, n3, n4, n5, n6, n7, n8, n9, n10, n11, n12 :: count.
next_count, fewer :: count -> count -> bool.
target :: count -> bool.
plus :: count -> face -> count -> bool.

t0, t1, t2, t3, t4 :: time.
next_time :: time -> time -> bool.
deadline :: time -> bool.
time :: time -> fact.

total :: count -> fact.
bank :: player -> count -> fact.
throw :: face -> action.
