true, next :: fact -> bool.
legal, does :: player -> action -> bool.
goal :: player -> score -> bool.
terminal :: bool.
sees :: player -> percept -> bool.
role :: player -> bool.

0, 25, 50, 75, 100 :: score.
first, second, random :: player.
opponent :: player -> player -> bool.
control :: player -> fact.
noop :: action.

1, 2, 3 :: card.
card :: card -> bool.
next_card, lower :: card -> card -> bool.
check, bet, call, fold :: word.

holds :: player -> card -> fact.
said :: player -> word -> fact.
deal :: card -> card -> action.
say :: word -> action.
own, shown :: card -> percept.
heard :: word -> percept.
