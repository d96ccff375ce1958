true, next :: fact -> bool.
legal, does :: player -> action -> bool.
goal :: player -> score -> bool.
terminal :: bool.
role :: player -> bool.
follows :: player -> player -> bool.

$players :: player.
$sites :: site.
$directions :: direction.
$middle, 100 :: score.
0 :: zero.
zero :> score.
zero :> amount.
1, 2, 3 :: amount.
$totals :: total.
$times :: time.
low, rising, high :: height.
auction :: stage.

site, first_site, last_site, home, north_side, south_side, $terrain :: site -> bool.
next_site, earlier, adjacent, leap, facing :: site -> site -> bool.
link :: direction -> site -> site -> bool.
reverse :: direction -> direction -> bool.
succ, less :: amount -> amount -> bool.
sum :: amount -> amount -> amount -> bool.
one_more :: total -> total -> bool.
even, odd, triple :: total -> bool.
next_time :: time -> time -> bool.
turns_to :: height -> height -> bool.

control :: player -> fact.
stone :: site -> player -> fact.
heap :: site -> amount -> fact.
lit, marker :: site -> fact.
coins, points :: player -> amount -> fact.
clock :: time -> fact.
tide :: height -> fact.
phase :: stage -> fact.

noop, pass :: action.
place, claim, take, press :: site -> action.
move :: site -> site -> action.
leave :: site -> amount -> action.
bid :: amount -> action.
