"""The built-in games again, in plain Python, to check their GDL against.

A model is a generator. It yields the moves of each role that has a choice, as a dictionary from a move's
text to its meaning, and is sent the meanings chosen. At the end it returns each role's goal, in order.
"""

from itertools import cycle, permutations, product

SIDES = [(1, 0), (0, 1), (-1, 0), (0, -1)]
COMPASS = [*SIDES, (1, 1), (-1, -1), (1, -1), (-1, 1)]
DRAW = 50, 50


def win(role):
    return (100, 0) if role == 0 else (0, 100)


def solo(solved):
    return (100 if solved else 0,)


def grid(columns, rows):
    return set(product(range(columns), range(rows)))


def letter(column):
    return chr(ord("a") + column)


def named(verb, squares):
    return {f"({verb} {letter(c)} {r + 1})": (c, r) for c, r in squares}


def in_a_line(columns, rows, k, moves):
    empty, held = grid(columns, rows), [set(), set()]
    for role in cycle([0, 1]):
        [square] = yield {role: moves(empty)}
        empty.remove(square)
        held[role].add(square)
        for (c, r), (dc, dr) in product(held[role], COMPASS):
            if all((c + i * dc, r + i * dr) in held[role] for i in range(k)):
                return win(role)
        if not empty:
            return DRAW


def tictactoe():
    return in_a_line(3, 3, 3, lambda empty: {f"(mark {c + 1} {r + 1})": (c, r) for c, r in empty})


def mnk(columns=4, rows=4, k=4):
    return in_a_line(columns, rows, k, lambda empty: named("place", empty))


def connect_four(columns=7, rows=6, k=4):
    def drops(empty):
        return {f"(drop {letter(c)})": (c, r) for c, r in empty if (c, r - 1) not in empty}

    return in_a_line(columns, rows, k, drops)


def hex(side=4):
    empty, held = grid(side, side), [set(), set()]
    for role in cycle([0, 1]):
        [square] = yield {role: named("place", empty)}
        empty.remove(square)
        held[role].add(square)
        chain = [stone for stone in held[role] if stone[role] == 0]
        for c, r in chain:
            chain += held[role] & {(c + dc, r + dr) for dc, dr in [*SIDES, (1, -1), (-1, 1)]} - set(chain)
        if any(stone[role] == side - 1 for stone in chain):
            return win(role)


def nim(heaps=3, largest=5):
    stones = list(range(largest - heaps + 1, largest + 1))
    for role in cycle([0, 1]):
        moves = {f"(leave {letter(h)} {n})": (h, n) for h in range(heaps) for n in range(stones[h])}
        [(heap, left)] = yield {role: moves}
        stones[heap] = left
        if not any(stones):
            return win(role)


def chomp(columns=5, rows=4):
    bar = grid(columns, rows)
    for role in cycle([0, 1]):
        [(column, row)] = yield {role: named("bite", bar)}
        bar = {(c, r) for c, r in bar if c < column or r < row}
        if not bar:
            return win(1 - role)


def reversi(side=4):
    def flips(role, c, r):
        for dc, dr in COMPASS:
            n = 1
            while board.get((c + n * dc, r + n * dr)) == 1 - role:
                n += 1
            if board.get((c + n * dc, r + n * dr)) == role:
                yield from [(c + i * dc, r + i * dr) for i in range(1, n)]

    def playable(role):
        return [square for square in grid(side, side) - board.keys() if any(flips(role, *square))]

    m = side // 2
    board = {(m - 1, m - 1): 1, (m, m): 1, (m - 1, m): 0, (m, m - 1): 0}
    for role in cycle([0, 1]):
        [square] = yield {role: named("place", playable(role)) or {"noop": None}}
        if square:
            board |= dict.fromkeys([square, *flips(role, *square)], role)
        if not playable(0) and not playable(1):
            lead = sum(1 if owner == 0 else -1 for owner in board.values())
            return win(int(lead < 0)) if lead else DRAW


def hanoi(discs=3, spare=23):
    pegs = {"left": list(range(discs, 0, -1)), "middle": [], "right": []}
    for _ in range(2**discs - 1 + spare):
        pairs = [(a, b) for a, b in product(pegs, pegs) if pegs[a] and pegs[a][-1] < min(pegs[b], default=99)]
        [(a, b)] = yield {0: {f"(move d{pegs[a][-1]} {b})": (a, b) for a, b in pairs}}
        pegs[b].append(pegs[a].pop())
        if len(pegs["right"]) == discs:
            return solo(True)
    return solo(False)


def sliding_puzzle(start, columns=3, rows=3, distance=4):
    board = {(ord(c) - ord("a"), int(r) - 1): tile for c, r, tile in start}
    for _ in range(3 * distance):
        [(c, r)] = [square for square in board if board[square] == "gap"]
        [square] = yield {0: named("slide", board.keys() & {(c + dc, r + dr) for dc, dr in SIDES})}
        board[c, r], board[square] = board[square], "gap"
        if all(board[i % columns, i // columns] == f"p{i + 1}" for i in range(columns * rows - 1)):
            return solo(True)
    return solo(False)


def lights_out(columns=3, rows=3):
    lit, fresh = grid(columns, rows), grid(columns, rows)
    while lit and fresh:
        [(c, r)] = yield {0: named("press", fresh)}
        fresh.remove((c, r))
        lit ^= grid(columns, rows) & {(c + dc, r + dr) for dc, dr in [(0, 0), *SIDES]}
    return solo(not lit)


def queens(side=8):
    placed = []
    for row in range(side):
        safe = [c for c in range(side) if all(abs(c - d) not in (0, row - r) for r, d in enumerate(placed))]
        if not safe:
            return solo(False)
        placed += yield {0: {f"(place {letter(c)})": c for c in safe}}
    return solo(True)


def river_crossing():
    here, there = {"wolf", "goat", "cabbage"}, set()
    for crossing in range(15):
        [load] = yield {0: {"row_alone": set()} | {f"(ferry {cargo})": {cargo} for cargo in here}}
        here, there = there | load, here - load
        if "goat" in there and len(there) > 1:
            break
        if not there and crossing % 2 == 0:
            return solo(True)
    return solo(False)


def peg_solitaire():
    number = {(r, c): r * (r + 1) // 2 + c + 1 for r in range(5) for c in range(r + 1)}
    pegs = number.keys() - {(0, 0)}
    while True:
        jumps = {}
        for (r, c), (dr, dc) in product(pegs, [*SIDES, (1, 1), (-1, -1)]):
            over, to = (r + dr, c + dc), (r + 2 * dr, c + 2 * dc)
            if over in pegs and to in number.keys() - pegs:
                jumps[f"(jump {number[r, c]} {number[to]})"] = {(r, c), over, to}
        if not jumps:
            return ({1: 100, 2: 50}.get(len(pegs), 0),)
        [holes] = yield {0: jumps}
        pegs ^= holes


def rock_paper_scissors():
    hands = {"(show rock)": 0, "(show paper)": 1, "(show scissors)": 2}
    wins = [0, 0]
    for _ in range(7):
        left, right = yield {0: hands, 1: hands}
        if left != right:
            wins[(left - right) % 3 - 1] += 1
        if 3 in wins:
            return win(wins.index(3))
    return DRAW


def twenty_one():
    count = 0
    for role in cycle(range(3)):
        [count] = yield {role: {f"(add {n})": count + n for n in (1, 2, 3) if count + n <= 21}}
        if count == 21:
            return tuple(0 if other == role else 100 for other in range(3))


def lowest_bid(cards=4):
    hands = [set(range(1, cards + 1)) for _ in range(3)]
    tricks = [0, 0, 0]
    for _ in range(cards):
        bids = yield {role: {f"(bid {card})": card for card in hands[role]} for role in range(3)}
        hands = [hand - {bid} for hand, bid in zip(hands, bids, strict=True)]
        if unique := [bid for bid in bids if bids.count(bid) == 1]:
            tricks[bids.index(min(unique))] += 1
    best = max(tricks)
    return tuple(0 if n < best else 100 if tricks.count(best) == 1 else 50 for n in tricks)


def pairs(verb, count):
    return {f"({verb} {a} {b})": (a, b) for a, b in permutations(range(1, count + 1), 2)}


def kuhn_poker(cards=3):
    [hands] = yield {2: pairs("deal", cards)}
    words, higher = [], hands.index(max(hands))
    for role in cycle([0, 1]):
        choices = ("call", "fold") if "bet" in words else ("check", "bet")
        words += yield {role: {f"(say {word})": word for word in choices}}
        if words[-1] == "call":
            return win(higher)
        if words[-1] == "fold" or words == ["check", "check"]:
            return (75, 25) if (1 - role if words[-1] == "fold" else higher) == 0 else (25, 75)


def bulls_and_cows(digits=5, guesses=3):
    [secret] = yield {1: pairs("hide", digits)}
    last = None
    for _ in range(guesses):
        [last] = yield {0: {move: code for move, code in pairs("guess", digits).items() if code != last}}
        if last == secret:
            return solo(True)
    return solo(False)


def pig(target=12, turns=4):
    banks, die = [0, 0], {f"(throw {face})": face for face in range(1, 7)}
    for turn in range(turns):
        role, points = turn % 2, 0
        while True:
            rolls, face = yield {role: {"roll": True} | ({"hold": False} if points else {}), 2: die}
            if not rolls or face == 1:
                banks[role] += 0 if rolls else points
                break
            points += face
            if banks[role] + points >= target:
                return win(role)
    return DRAW if banks[0] == banks[1] else win(banks.index(max(banks)))
