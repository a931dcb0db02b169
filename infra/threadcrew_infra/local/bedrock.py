"""Checks the user's own AWS credentials, with which a local stack calls Bedrock."""

from collections.abc import Mapping

from threadcrew.domain.settings import Model
from threadcrew_infra.problem import Problem


def check_credentials(models: Mapping[str, Model]) -> None:
    for name, model in models.items():
        if model.provider == "bedrock" and not model.base_url:
            _check(name, model)


def _check(name: str, model: Model) -> None:
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        session = boto3.Session(region_name=model.region)
        if session.region_name is None:
            raise Problem(f"models.{name}.region: Bedrock needs a region. Add one, such as us-east-1.")
        if session.get_credentials() is None:
            raise Problem(
                f"models.{name}: Bedrock needs your AWS credentials. Run `aws configure`, or set AWS_PROFILE."
            )
    except (BotoCoreError, ClientError) as error:
        raise Problem(f"models.{name}: your AWS credentials could not be read: {error}") from None
