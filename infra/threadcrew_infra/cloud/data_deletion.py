"""Deletes the table, bucket and key that outlast their stack. It is idempotent."""

from threadcrew.engines.aws.clients import ignoring
from threadcrew_infra.cloud.administration import Aws

KEPT = ("Table", "Bucket", "PlatformKey")
_GONE = ("ResourceNotFoundException", "NoSuchBucket")


def delete_data(aws: Aws, kept: dict[str, str]) -> None:
    s3 = aws.client("s3")
    with ignoring(*_GONE):
        if table := kept.get("Table"):
            aws.client("dynamodb").delete_table(TableName=table)
    with ignoring(*_GONE):
        if bucket := kept.get("Bucket"):
            for page in s3.get_paginator("list_objects_v2").paginate(Bucket=bucket):
                if files := [{"Key": file["Key"]} for file in page.get("Contents", ())]:
                    s3.delete_objects(Bucket=bucket, Delete={"Objects": files})
            s3.delete_bucket(Bucket=bucket)
    with ignoring(*_GONE):
        if key := kept.get("PlatformKey"):
            aws.client("secretsmanager").delete_secret(SecretId=key, ForceDeleteWithoutRecovery=True)
