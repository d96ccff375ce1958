true, next :: fact -> bool.
legal, does :: player -> action -> bool.
goal :: player -> score -> bool.
terminal :: bool.
role :: player -> bool.
follows :: player -> player -> bool.

$players :: player.
$sites :: place.
$directions :: direction.
$scores :: score.
0 :: zero.
zero :> score.
zero :> amount.
1, 2, 3 :: amount.
$totals :: total.
$times :: time.
low, rising, high :: level.
auction :: stage.

site, first_site, last_site, home, north_side, south_side, $terrain :: place -> bool.
next_site, earlier, adjacent, leap, facing :: place -> place -> bool.
link :: direction -> place -> place -> bool.
reverse :: direction -> direction -> bool.
succ, less :: amount -> amount -> bool.
sum :: amount -> amount -> amount -> bool.
one_more :: total -> total -> bool.
even, odd, triple :: total -> bool.
next_time :: time -> time -> bool.
turns_to :: level -> level -> bool.

control :: player -> fact.
stone :: place -> player -> fact.
heap :: place -> amount -> fact.
lit, marker :: place -> fact.
coins, points :: player -> amount -> fact.
clock :: time -> fact.
tide :: level -> fact.
phase :: stage -> fact.

noop, pass :: action.
place, claim, take, press :: place -> action.
move :: place -> place -> action.
leave :: place -> amount -> action.
bid :: amount -> action.
