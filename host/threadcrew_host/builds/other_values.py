"""Other values that a page's field allows, besides the number, date or choice that a check types."""

from random import SystemRandom

from playwright.async_api import Locator

# The browser steps a copy of the field, so min, max, step and pattern hold. In plain text the last digits change.
_ALLOWED = """(field, typed) => {
    if (field.matches("select")) {
        const options = [...field.options].filter(each => each.value && !each.matches(":disabled, [hidden]"));
        const chosen = options.findIndex(each => [each.value, each.label].includes(typed));
        const names = options.map(each => options[chosen]?.label === typed ? each.label : each.value);
        return chosen < 0 ? [[], []] : [names.slice(chosen + 1), names.slice(0, chosen)];
    }
    const moved = steps => {
        const copy = field.matches("input") ? field.cloneNode() : document.createElement("input");
        copy.value = typed;
        try {
            copy.stepUp(steps);
        } catch {
            copy.value = typed.replace(/\\d+(?=\\D*$)/, digits => {
                const other = String(BigInt(digits) + BigInt(steps)).padStart(digits.length, "0");
                return other.length === digits.length && !other.includes("-") ? other : digits;
            });
        }
        const isAllowed = copy.value && copy.value !== typed && copy.validity.valid;
        return isAllowed && !(Number(typed) >= 0 && Number(copy.value) <= 0) ? [copy.value] : [];
    };
    return [1, -1].map(direction => [1, 2, 3, 4, 5, 6, 7].flatMap(steps => moved(direction * steps)));
}"""


async def of(field: Locator, typed: str) -> list[str]:
    """Pick a random value on each side of `typed`, since a script may set a limit, or two if only one side exists.

    The later of the two comes first, so that a count that rises on the page cannot match both.
    """
    above, below = await field.evaluate(_ALLOWED, typed)
    random = SystemRandom()
    if above and below:
        return [random.choice(above), random.choice(below)]
    values = above or below
    return sorted(random.sample(values, min(2, len(values))), key=values.index, reverse=True)
