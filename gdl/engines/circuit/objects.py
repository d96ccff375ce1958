"""Python objects that a kernel makes, since building them in Python would take most of the time of a single step.

These are functions of CPython's stable interface. A kernel knows an existing object by its address, which is its
`id`, so its caller must keep that object alive. A new one must be `returned` or `release`d exactly once.
"""

from typing import Any

from numba import extending, types

from gdl.engines.circuit.lanes import intrinsic
from gdl.jit import inner

_OBJECT = types.voidptr


def _function(name: str, signature: Any) -> Any:
    return types.ExternalFunction(name, signature)


new_bytes = _function("PyBytes_FromStringAndSize", _OBJECT(types.voidptr, types.intp))
new_dict = _function("PyDict_New", _OBJECT())
set_entry = _function("PyDict_SetItem", types.intc(_OBJECT, _OBJECT, _OBJECT))
release = _function("Py_DecRef", types.void(_OBJECT))
pause_collector = _function("PyGC_Disable", types.intc())
"""Returns whether it was running. A collection can run any Python code, and so let in another thread."""
resume_collector = _function("PyGC_Enable", types.intc())
_new_tuple = _function("PyTuple_New", _OBJECT(types.intp))
_set_item = _function("PyTuple_SetItem", types.intc(_OBJECT, types.intp, _OBJECT))
_retain = _function("Py_IncRef", types.void(_OBJECT))


@inner
def new_tuple(addresses: Any, indices: Any) -> Any:
    """Return a new tuple of the objects that have some `indices` among those whose `addresses` are given."""
    made = _new_tuple(len(indices))
    for place in range(len(indices)):
        _retain(addresses[indices[place]])
        _set_item(made, place, addresses[indices[place]])
    return made


class _ReturnedType(types.Type):
    pass


_returned = _ReturnedType("returned_object")
extending.register_model(_ReturnedType)(extending.models.OpaqueModel)
extending.box(_ReturnedType)(lambda _, pointer, __: pointer)


@intrinsic
def returned(_: Any, made: Any) -> Any:
    """Return a new object in the form in which a kernel can return it to Python."""
    return _returned(_OBJECT), lambda _, __, ___, args: args[0]
