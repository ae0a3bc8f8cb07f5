"""Objects that refuse an attribute which would have no effect."""

from typing import Any


class Sealed:
    """Only its properties with a setter can be assigned to. A user's subclass may add attributes of its own."""

    def __setattr__(self, name: str, value: Any) -> None:
        kind = type(self)
        is_users_own = kind.__module__.partition(".")[0] != __package__ and name not in vars(self).get("_published", ())
        if not (name.startswith("_") or hasattr(kind, name) or is_users_own):
            members = {key: getattr(kind, key) for key in dir(kind)}
            settable = [key for key, member in members.items() if isinstance(member, property) and member.fset]
            advice = f"those that can are {', '.join(settable)}" if settable else "give it as an argument"
            raise AttributeError(f"{kind.__name__} has no attribute {name!r} that can be set; {advice}")
        super().__setattr__(name, value)

    def _publish(self, **attributes: Any) -> None:
        """Sets attributes that are there to be read."""
        vars(self).update(attributes, _published={*vars(self).get("_published", ()), *attributes})
