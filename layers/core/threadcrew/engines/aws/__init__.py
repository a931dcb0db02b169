"""The ports on Lambda, DynamoDB, S3, Step Functions, SQS and Secrets Manager."""
