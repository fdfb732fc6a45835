"""scikit-learn's estimator protocol, without scikit-learn."""

import sys
from typing import Any, Self


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`."""


def not_fitted(estimator: object) -> NotFittedError:
    """The error is scikit-learn's too, where that has been imported."""
    message = f"this {type(estimator).__name__} is not fitted yet; call fit first"
    if theirs := sys.modules.get("sklearn.exceptions"):
        members = {"__reduce__": lambda _: (NotFittedError, (message,))}
        both: type[NotFittedError] = type(
            "NotFittedError", (NotFittedError, theirs.NotFittedError), members
        )
        return both(message)
    return NotFittedError(message)


class Estimator:
    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        import inspect  # It is slow to import, and most programs never come here.

        parameters = inspect.signature(cls).parameters.values()
        return {
            p.name: p.default for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        }

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self._defaults().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        changed = (
            f"{name}={value!r}"
            for name, value in sorted(self.get_params().items())
            if repr(value) != repr(defaults[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=True),
            input_tags=InputTags(two_d_array=False),
        )
