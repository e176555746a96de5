"""A refresh computes only what has changed, since results live as long as their source does."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

_Function = TypeVar("_Function", bound=Callable[..., Any])
_UNKNOWN = object()


def remembered(variants: int = 1) -> Callable[[_Function], _Function]:
    """Keep the results of a pure function for as long as its first argument lives.

    They are kept for the latest `variants` of the other arguments. Keywords must make no difference
    to the result. Nothing that is kept may refer to the first argument, which would then never die.
    """

    def decorate(function: _Function) -> _Function:
        known: WeakKeyDictionary[object, dict[object, object]] = WeakKeyDictionary()

        @wraps(function)
        def recall(source: object, *arguments: object, **helpers: object) -> object:
            results = known.get(source, {})
            if (result := results.get(arguments, _UNKNOWN)) is _UNKNOWN:
                result = function(source, *arguments, **helpers)
                results = {**results, arguments: result}  # a new one, as threads may share the old
                if len(results) > variants:
                    del results[next(iter(results))]
                known[source] = results
            return result

        return cast("_Function", recall)

    return decorate
