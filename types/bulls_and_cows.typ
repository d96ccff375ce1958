true, next :: fact -> bool.
legal, does :: player -> action -> bool.
goal :: player -> score -> bool.
terminal :: bool.
sees :: player -> percept -> bool.
role :: player -> bool.

0, 100 :: score.
breaker, random :: player.
noop :: action.

1, 2, 3, 4, 5 :: digit.
digit :: digit -> bool.
code :: digit -> digit -> bool.
left, right :: place.
across :: place -> place -> bool.
n0, n1, n2 :: count.

t0, t1, t2, t3 :: time.
next_time :: time -> time -> bool.
deadline :: time -> bool.
time :: time -> fact.

secret :: place -> digit -> fact.
last :: digit -> digit -> fact.
solved :: fact.
hide, guess :: digit -> digit -> action.
bulls, cows :: count -> percept.
