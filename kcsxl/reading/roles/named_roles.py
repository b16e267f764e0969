"""The roles that the options give to columns."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from difflib import get_close_matches

from kcsxl.columns import label_key
from kcsxl.errors import InputError
from kcsxl.messages import Message, _
from kcsxl.options import NONE, Options
from kcsxl.reading.cells.overrides import column_and_code
from kcsxl.reading.column_lookup import Headings, match_name, rejoin_split_names
from kcsxl.reading.exclusions import Exclusion


@dataclass(frozen=True)
class Roles:
    """The index of the column or columns in each role. `rest` are those that no option names."""

    headings: Headings
    options: Options
    """The options, naming each column by its exact header."""
    target: int | None
    weights: int | None
    group: int | None
    time: int | None
    features: list[int]
    rest: list[int]
    left_out: dict[int, Exclusion]

    def explanation(self) -> list[Message]:
        """Return a remark for an error that lists the columns left out, if any were."""
        names = self.headings.names
        listed = [
            _("{name!q} ({reason})", name=names[index], reason=why) for index, why in sorted(self.left_out.items())
        ]
        return [Message("Left out: {columns:5}.", columns=listed)] if listed else []

    def no_features(self) -> InputError:
        """Return the error for a table that has no column to learn from."""
        remedies = *self.explanation(), Message("Name some with {--features}.")
        return InputError("{where} has no column to learn from.", *remedies, where=self.headings.where)


def named_roles(headings: Headings, options: Options, derived: Collection[str] = ()) -> Roles:
    """Return the roles that the options name. `derived` are the columns computed from the model's own answers."""
    names, single, several = headings.names, {}, {}
    for option in ("target", "weights", "group", "time"):
        wanted = getattr(options, option)
        if option in ("group", "time") and label_key(wanted) == NONE:  # a column of that name goes by its letter
            continue
        if wanted:
            single[option] = find_column(headings, wanted, option)
            if (name := names[single[option]]) in derived:
                raise InputError(
                    "{name!q} is computed from the model's own predictions, so it cannot be used for {option}.",
                    "Name another column.",
                    option=option,
                    name=name,
                )
    for option in ("features", "ignore", "categories", "numbers", "match_case", "text", "vary"):
        pieces = getattr(options, option)
        if pieces and not (option in ("match_case", "text") and list(map(label_key, pieces)) == [NONE]):
            found = [find_column(headings, name, option) for name in rejoin_split_names(names, pieces)]
            several[option] = list(dict.fromkeys(found))
    if both := sorted({*several.get("categories", ())} & {*several.get("numbers", ())}):
        raise InputError(
            "{name!q} is in both {--categories} and {option}.",
            "Give only one.",
            option="numbers",
            name=names[both[0]],
        )

    target, weights = single.get("target"), single.get("weights")
    group, time = single.get("group"), single.get("time")
    features, ignored = several.get("features", []), several.get("ignore", [])
    if target is not None and target in (*features, *ignored, weights, group, time):
        raise InputError(
            "{name!q} is the target, so it cannot have another role too.",
            "Take it out of {--features}, {--ignore}, {--weights}, {--group} and {--time}.",
            name=names[target],
        )
    left_out = dict.fromkeys(ignored, Exclusion.IGNORED)
    left_out |= {names.index(name): Exclusion.OTHER_TARGET for name in options.all_targets if name != options.target}
    left_out |= {index: Exclusion.DERIVED for index, name in enumerate(names) if name in derived}
    rest = sorted(set(range(len(names))) - {*features, *left_out, target, weights, group})
    exact: dict = {option: names[index] for option, index in single.items()}
    exact |= {option: tuple(names[index] for index in indices) for option, indices in several.items()}
    if options.missing:
        exact["missing"] = tuple(
            f"{names[find_column(headings, name, 'missing')]}={code}" if name else code
            for name, code in map(column_and_code, options.missing)
        )
    features = [index for index in features if index not in left_out]
    return Roles(headings, replace(options, **exact), target, weights, group, time, features, rest, left_out)


def find_column(headings: Headings, wanted: str, option: str) -> int:
    """Return the index of the column with this header or, failing that, this letter. An error blames `option`."""
    if (index := match_name(headings.names, wanted)) is not None:
        return index
    if (letter := wanted.strip().upper()) in headings.letters:
        return headings.letters.index(letter)
    if close := get_close_matches(wanted, headings.names, 1):
        hint = Message("Did you mean {name!q}?", name=close[0])
    else:
        hint = Message("The columns are {names!q:12}.", names=headings.names)
    raise InputError(
        "{where} has no column {name!q} for {option}.", hint, option=option, where=headings.where, name=wanted
    )
