"""MDPs as `.npz` files in BRIDGE's format, and exploration policies as `.npy` files.

BRIDGE's tools read `transitions` and `rewards`, and ignore the arrays that we add. A stochastic MDP has no
arrays of those names, so that they cannot misread it. The array `format_version` numbers our additions;
files without it, ours or BRIDGE's, are read as they are.
"""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdl import memory
from iggp.mdp.table import MDP, Labels, Provenance, Screens
from iggp.runtime import arrays, files
from iggp.runtime.errors import InputError

_Arrays: TypeAlias = Mapping[str, NDArray[Any]]
_DETERMINISTIC = "transitions", "rewards"
_STOCHASTIC = "outcome_transitions", "outcome_rewards", "outcome_probabilities"
_SOURCE_KINDS = {
    **dict.fromkeys(("origin", "base_mdp_name", "role", "opponent", "observes"), "U"),
    **dict.fromkeys(("seed", "start"), "iu"),
    "reward_factor": "iuf",
}
_SIGNATURE = "legal_counts", "origin", "base_mdp_name", "reward_factor"  # `save` always writes these
_DAMAGE = InputError, ValueError, EOFError, TokenError, zipfile.BadZipFile, zlib.error
_STORED_TYPES = {
    **dict.fromkeys(("transitions", "outcome_transitions", "screen_mapping"), np.int64),
    **dict.fromkeys(("rewards", "outcome_rewards"), np.float32),
}

FORMAT_VERSION = 1


def load(path: str | Path, horizon: int | None = None, *, screens: bool = True) -> MDP:
    """Read an MDP from a file of ours or of BRIDGE's.

    Args:
        path: The `.npz` file.
        horizon: A horizon to take the place of the file's. BRIDGE's own files have none.
        screens: Whether to read the screens, which can be far larger than the tables.

    Returns:
        The MDP.

    Raises:
        InputError: If the file is damaged, holds no valid MDP, or has a later format.
        LimitError: If it does not fit in memory.
        OSError: If it cannot be opened.
    """
    with opened(path, FORMAT_VERSION) as archive:
        tables = _STOCHASTIC if _STOCHASTIC[0] in archive else _DETERMINISTIC
        if horizon is None and "horizon" in archive:
            horizon = scalar(archive, "horizon", "iu")
        mdp = MDP(
            *(_array(archive, name) for name in tables),
            horizon=horizon,
            legal_counts=_array(archive, "legal_counts") if "legal_counts" in archive else None,
            source=_source(archive),
        )
        mdp.labels = _labels(archive, mdp) if "move_ids" in archive else None
        mdp.screens = _screens(archive, mdp) if screens and "screen_mapping" in archive else None
        return mdp


@contextmanager
def opened(path: str | Path, latest: int) -> Iterator[_Arrays]:
    """Yield the arrays of the `.npz` file at `path`, whose `format_version` may be up to `latest`.

    Damage, and any `InputError` from the block, is raised as an `InputError` that names the file.
    """
    with naming(path, _DAMAGE), Path(path).open("rb") as file:
        if not zipfile.is_zipfile(file):
            raise InputError("not an .npz archive, or one that is cut short")
        with np.lib.npyio.NpzFile(file) as archive:
            version = scalar(archive, "format_version", "iu") if "format_version" in archive else 0
            if version > latest:
                raise InputError(
                    f"its format is version {version}, but this iggp reads up to {latest}: upgrade iggp"
                )
            yield archive


def save(mdp: MDP, path: str | Path) -> None:
    """Write an MDP. The same MDP always gives the same bytes.

    Args:
        mdp: The MDP. The format holds its rewards as float32.
        path: The `.npz` file, which is replaced if it exists.

    Raises:
        InputError: If the opponent's seed does not fit in 64 bits.
    """
    if not -(2**63) <= (mdp.source.seed or 0) < 2**64:
        raise InputError(f"the seed is {mdp.source.seed}, but a file holds only one of up to 64 bits")
    tables = mdp.transitions, mdp.rewards, mdp.probabilities
    names = _DETERMINISTIC if mdp.probabilities is None else _STOCHASTIC
    contents: dict[str, Any] = dict(zip(names, tables, strict=False))
    contents |= {name: value for name, value in mdp.source._asdict().items() if value is not None}
    contents |= {"legal_counts": mdp.legal_counts, "format_version": FORMAT_VERSION}
    if mdp.horizon is not None:
        contents["horizon"] = mdp.horizon
    if labels := mdp.labels:
        contents |= {"facts": np.array(labels.facts, str), "state_facts": labels.bits}
        contents |= {"moves": np.array(labels.moves, str), "move_ids": labels.move_ids}
    if mdp.screens:
        contents |= {"screens": mdp.screens.images, "screen_mapping": mdp.screens.mapping}
    with (
        files.atomic(Path(path)) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, array in contents.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                if name in _STORED_TYPES:
                    _write_converted(member, array, np.dtype(_STORED_TYPES[name]))
                else:
                    np.save(member, array, allow_pickle=False)


def is_ours(path: Path) -> bool:
    """Return whether `save`, of any version, wrote the file at `path`. BRIDGE's own files are not ours."""
    if path.is_file():
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return {f"{name}.npy" for name in _SIGNATURE} <= set(archive.namelist())
    return False


def _write_converted(file: IO[bytes], array: NDArray[Any], dtype: np.dtype[Any]) -> None:
    """As `np.save` of `array.astype(dtype)`, but with no second copy of a large table."""
    header = {"descr": dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(file, header)
    for block in arrays.blocks(array.shape):
        file.write(array[block].astype(dtype).tobytes())


def load_policy(path: str | Path) -> NDArray[Any]:
    """Read the exploration policy at `path`. Raises `InputError` if it is damaged, or not a `.npy` file."""
    with naming(path, _DAMAGE), Path(path).open("rb") as file:
        if not file.peek().startswith(np.lib.format.MAGIC_PREFIX):
            raise InputError(
                "not a .npy file: write the policy with numpy.save, or convert a trained one with `iggp mdp policy`"
            )
        return np.lib.format.read_array(file)


def save_policy(mdp: MDP, path: str | Path) -> None:
    """Write to `path` the exploration policy that makes BRIDGE's tools choose among the legal actions of `mdp`."""
    with files.atomic(Path(path)) as file:
        np.save(file, policy_table(mdp, mdp.uniform_policy()))


def policy_table(mdp: MDP, policy: NDArray[Any]) -> arrays.Singles:
    """Return a `policy` of shape (S, A) as a read-only exploration policy for `mdp`, of shape (T, S + 1, A)."""
    sink = np.full((1, mdp.num_actions), 1 / mdp.num_actions)
    step = np.concatenate([policy, sink], dtype=np.float32)
    return np.broadcast_to(step, (mdp.steps, *step.shape))


@contextmanager
def naming(path: str | Path, errors: tuple[type[Exception], ...] = (InputError,)) -> Iterator[None]:
    """Raise any of `errors` again as an `InputError` that begins with `path`."""
    try:
        with memory.refusing(f"the work on {path}"):
            yield
    except errors as error:
        raise InputError(f"{path}: {error}") from error


def _array(archive: _Arrays, name: str) -> NDArray[Any]:
    if name not in archive:
        raise InputError(f"no array named {name!r} (it has: {', '.join(archive) or 'nothing'})")
    try:
        return np.asarray(archive[name])
    except ValueError as error:
        cause = "it is an object array, which needs pickle" if "pickle" in str(error) else error
        raise InputError(f"cannot read {name}: {cause}") from error


def typed(archive: _Arrays, name: str, kinds: str, axes: int) -> NDArray[Any]:
    """Return the array of this `name`. Raises `InputError` unless it has these `axes` and one of these `kinds`."""
    array = _array(archive, name)
    if array.dtype.kind not in kinds or array.ndim != axes:
        raise InputError(f"{name} cannot have dtype {array.dtype} and shape {array.shape}")
    return array


def scalar(archive: _Arrays, name: str, kinds: str) -> Any:
    """Return the single value of this `name`, checked as in `typed`."""
    return typed(archive, name, kinds, 0).item()


def _source(archive: _Arrays) -> Provenance:
    stored = {name: scalar(archive, name, kinds) for name, kinds in _SOURCE_KINDS.items() if name in archive}
    source = Provenance(**stored)
    if not 0 < source.reward_factor < np.inf:
        raise InputError(f"reward_factor is {source.reward_factor}, but must be positive")
    return source


def _labels(archive: _Arrays, mdp: MDP) -> Labels:
    facts, moves = (tuple(typed(archive, name, "U", 1).tolist()) for name in ("facts", "moves"))
    bits, shape = _array(archive, "state_facts"), (mdp.num_states, -(-len(facts) // 8))
    if bits.dtype != np.uint8 or bits.shape != shape:
        raise InputError(f"state_facts must have dtype uint8 and shape {shape}")
    move_ids = arrays.integers("move_ids", _array(archive, "move_ids"), mdp.legal.shape, range(len(moves)))
    return Labels(facts, bits, moves, move_ids)


def _screens(archive: _Arrays, mdp: MDP) -> Screens:
    images, mapping = typed(archive, "screens", "u", 4), _array(archive, "screen_mapping")
    return Screens(images, arrays.integers("screen_mapping", mapping, (mdp.num_states,), range(len(images))))
