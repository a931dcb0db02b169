"""What tokens cost, where the provider has not counted them for us."""

from functools import lru_cache

from threadcrew.domain.settings import Model
from threadcrew.domain.spending import Spend

_SAMPLE = 1_000


def spend(model: Model, input_tokens: int, output_tokens: int) -> Spend:
    rates = _rates(model)
    dollars = rates and (input_tokens * rates[0] + output_tokens * rates[1]) / 1e6
    return Spend.of_call(input_tokens + output_tokens, dollars)


@lru_cache(maxsize=32)
def _rates(model: Model) -> tuple[float, float] | None:
    """For a million tokens of input, and of output: by the configuration, or else by genai-prices."""
    if model.input_price is not None and model.output_price is not None:
        return model.input_price, model.output_price
    import genai_prices

    usage = genai_prices.Usage(input_tokens=_SAMPLE, output_tokens=_SAMPLE)
    try:
        if model.is_at_its_provider:
            price = genai_prices.calc_price(usage, model.name, provider_id=model.provider.replace("bedrock", "aws"))
        else:
            price = genai_prices.calc_price(usage, model.name, provider_api_url=model.base_url)
    except (LookupError, ValueError):
        return None
    return float(price.input_price) * 1e6 / _SAMPLE, float(price.output_price) * 1e6 / _SAMPLE
