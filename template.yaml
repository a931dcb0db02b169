AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Threadcrew, a crew of AI agents behind one chat bot.

Parameters:
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: The functions' CPU. Give sam build the same one; its default is also arm64.
  AlarmEmail:
    Type: String
    Default: ""
    Description: Where the alarms are mailed. The owners are told in their chats in any case.
  WithDashboard:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: A CloudWatch dashboard, which may cost $3 a month.
  LogDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
    Description: How long the logs are kept.
  ListenerImage:
    Type: String
    Default: ""
    Description: An image built from infra/listener.Dockerfile, to run the listener on Fargate. Leave it empty for none.
  SnapStart:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Start the model function from a snapshot, for about $4 a month and $0.14 for 1,000 cold starts.

Conditions:
  HasSnapStart: !Equals [!Ref SnapStart, "true"]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasListener: !Not [!Equals [!Ref ListenerImage, ""]]
  HasDashboard: !Equals [!Ref WithDashboard, "true"]

Globals:
  Function:
    Runtime: python3.13
    Handler: handler.handle
    Architectures: [!Ref Architecture]
    MemorySize: 512  # a core comes with 1,769 MB. The part `cold` of `make bench` weighs the sizes on an answer's path
    Layers: [!Ref CoreLayer]
    Tags: &tag-map {threadcrew: !Ref AWS::StackName}
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        TABLE: !Ref Table
        BUCKET: !Ref Bucket
        OUTBOX_QUEUE: !Ref Outbox
        WAKE_QUEUE: !Ref WakeBuffer
        AWS_ENDPOINT_URL_APIGATEWAYMANAGEMENTAPI: !Sub https://${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/v1
        # The ARN is spelt out, because a reference to the state machine would be a circular dependency.
        STATE_MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-task

Resources:
  # ---- Storage

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: due_shard, AttributeType: "N"}
        - {AttributeName: due_at, AttributeType: "N"}
        - {AttributeName: listed_in, AttributeType: S}
        - {AttributeName: listed_at, AttributeType: "N"}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema:
            - {AttributeName: due_shard, KeyType: HASH}
            - {AttributeName: due_at, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: lists
          KeySchema:
            - {AttributeName: listed_in, KeyType: HASH}
            - {AttributeName: listed_at, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: expires_at, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      Tags: &tags [{Key: threadcrew, Value: !Ref AWS::StackName}]

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      LifecycleConfiguration:
        Rules:
          - {Prefix: transfers/, ExpirationInDays: 1, Status: Enabled}
          - {Prefix: conversions/, ExpirationInDays: 1, Status: Enabled}  # only what a crash leaves behind
          - {Prefix: files/, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}, Status: Enabled}
      CorsConfiguration:  # any origin, since uploads are signed and naming ours would be a circular dependency
        CorsRules: [{AllowedMethods: [POST], AllowedOrigins: ["*"], AllowedHeaders: ["*"]}]
      OwnershipControls:
        Rules: [{ObjectOwnership: BucketOwnerEnforced}]
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      Tags: *tags

  PlatformKey:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: Encrypts the platform tokens in the table.
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}  # any edit here makes a new value
      Tags: *tags

  ModelKeys:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The models' API keys. Applying the configuration fills it.
      Tags: *tags

  HostKeys:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Signs the hosts' tickets and wake webhooks.
      Tags: *tags
      GenerateSecretString:  # any edit here makes a new value
        SecretStringTemplate: "{}"
        GenerateStringKey: tickets
        PasswordLength: 64
        ExcludePunctuation: true

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogDays
      Tags: *tags

  # ---- APIs, queues and the state machine

  HttpApi:
    Type: AWS::Serverless::HttpApi
    Properties:
      Tags: *tag-map
      DefaultRouteSettings: {ThrottlingRateLimit: 100, ThrottlingBurstLimit: 200}

  PreviewApi:  # a separate origin, because a model wrote the previews' scripts
    Type: AWS::Serverless::HttpApi
    Properties:
      Tags: *tag-map
      DefaultRouteSettings: {ThrottlingRateLimit: 100, ThrottlingBurstLimit: 200}

  SocketApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Sub ${AWS::StackName}-hosts
      ProtocolType: WEBSOCKET
      RouteSelectionExpression: $request.body.type
      Tags: *tag-map

  SocketIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref SocketApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${HostsFunction.Arn}/invocations

  SocketConnect:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref SocketApi, RouteKey: $connect, Target: !Sub "integrations/${SocketIntegration}"}

  SocketMessage:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref SocketApi, RouteKey: $default, Target: !Sub "integrations/${SocketIntegration}"}

  SocketDisconnect:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref SocketApi, RouteKey: $disconnect, Target: !Sub "integrations/${SocketIntegration}"}

  SocketStage:
    Type: AWS::ApiGatewayV2::Stage
    DependsOn: [SocketConnect, SocketMessage, SocketDisconnect]
    Properties:
      ApiId: !Ref SocketApi
      StageName: v1
      AutoDeploy: true
      Tags: *tag-map
      DefaultRouteSettings: {ThrottlingRateLimit: 100, ThrottlingBurstLimit: 200}

  SocketPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref HostsFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/*

  WakeBuffer:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 600  # messages expire silently, so each task keeps its own deadline
      VisibilityTimeout: 120  # six times the wake function's timeout
      Tags: *tags

  Outbox:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      VisibilityTimeout: 240  # six times the deliver function's timeout
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt OutboxDeadLetters.Arn
        maxReceiveCount: 10
      Tags: *tags

  OutboxDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      Tags: *tags

  EventDeadLetters:  # Lambda takes no FIFO queue as a destination. Nothing polls this one, so it is free while idle
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600
      Tags: *tags

  StateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-task
      Type: STANDARD
      DefinitionUri: statemachines/task.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        TaskFunction: !GetAtt TaskFunction.Arn
      Role: !GetAtt StateMachineRole.Arn
      Tags: *tag-map

  # ---- Layers

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: &layer-build
      BuildMethod: python3.13
      BuildArchitecture: !Ref Architecture
    Properties:
      Description: The threadcrew package, and what every function needs.
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  ChatLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: *layer-build
    Properties:
      Description: The platforms' SDKs, Markdown, and pydantic for the JSON API.
      ContentUri: layers/chat
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  ModelsLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: *layer-build
    Properties:
      Description: The model providers' SDKs.
      ContentUri: layers/models
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  McpLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: *layer-build
    Properties:
      Description: The MCP SDK, for the functions that run no model.
      ContentUri: layers/mcp
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  DocumentsLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: *layer-build
    Properties:
      Description: The readers of documents and images.
      ContentUri: layers/documents
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  SocketsLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: *layer-build
    Properties:
      Description: Chalice for the WebSocket routes, and PyJWT.
      ContentUri: layers/sockets
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  # ---- Functions

  IngressFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/ingress
      Role: !GetAtt IngressRole.Arn
      MemorySize: 1769  # it mostly computes, so a whole core costs little more, and Slack waits for three seconds
      Timeout: 10
      Environment:
        Variables:
          PLATFORM_KEY: !GetAtt PlatformKey.Id
          MODEL_FUNCTION: &model-function !If [HasSnapStart, !Ref ModelAlias, !Ref ModelFunction]
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction
          INSTALLATION_WORKER_FUNCTION: !Ref StewardFunction
      Events:
        Slack:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /slack/events}
        SlackButtons:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /slack/actions}
        Telegram:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /telegram/webhook}
        Feishu:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /feishu/events}
        Teams:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /teams/messages}
        Discord:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /discord/interactions}
        DiscordListener:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /discord/events}
        Health:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: GET, Path: /health}

  HooksFunction:  # apart from the ingress, so that a storm of events delays no chat
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/hooks
      Role: !GetAtt HooksRole.Arn
      MemorySize: 1024  # GitHub waits for ten seconds, and does not try again
      Timeout: 29
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt EventDeadLetters.Arn}
      Environment:
        Variables:
          PLATFORM_KEY: !GetAtt PlatformKey.Id
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction
      Events:
        Hooks:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: "/hooks/{name}"}

  RulesPermission:  # `threadcrew apply` attaches the rules and topics that triggers name
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref HooksFunction
      Principal: events.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/*

  TopicsPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref HooksFunction
      Principal: sns.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:sns:${AWS::Region}:${AWS::AccountId}:*

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/api
      Role: !GetAtt ApiRole.Arn
      Layers: [!Ref ChatLayer]
      MemorySize: 1024  # it has to read and hash an upload of 100 MB while the browser waits
      Timeout: 29
      Environment:
        Variables:
          CONVERTER_FUNCTION: !Ref ConverterFunction
          MODEL_FUNCTION: *model-function
          SOCKET_URL: &socket-url !Sub wss://${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/v1
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction
          INSTALLATION_WORKER_FUNCTION: !Ref StewardFunction
      Events:
        Api:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/api/v1/{proxy+}"}
        FileLinks:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/files/{token}"}

  McpFunction:  # apart from the API, whose cold start does without the SDK
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/mcp
      Role: !GetAtt McpRole.Arn
      Layers: [!Ref McpLayer]
      Timeout: 29
      Environment:
        Variables:
          MODEL_FUNCTION: *model-function
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction
      Events:
        Mcp:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: /mcp}

  WebFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/web
      Role: !GetAtt WebRole.Arn
      Timeout: 10
      Environment:
        Variables:
          SOCKET_URL: *socket-url
          BUCKET_URL: !Sub https://${Bucket.RegionalDomainName}
      Events:
        Page:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: GET, Path: /}
        Assets:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/assets/{name}"}

  PreviewFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/preview
      Role: !GetAtt PreviewRole.Arn
      Timeout: 29
      Events:
        Root:
          Type: HttpApi
          Properties: {ApiId: !Ref PreviewApi, Method: GET, Path: /}
        Sites:
          Type: HttpApi
          Properties: {ApiId: !Ref PreviewApi, Method: ANY, Path: "/{proxy+}"}

  TaskFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/task
      Role: !GetAtt TaskRole.Arn
      Timeout: 20
      Environment:
        Variables:
          MODEL_FUNCTION: *model-function
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction

  ModelFunction:
    Type: AWS::Serverless::Function
    Metadata: {cfn-lint: {config: {ignore_checks: [W2530]}}}  # it overlooks ModelVersion
    Properties:
      CodeUri: functions/model
      Role: !GetAtt ModelRole.Arn
      Layers: [!Ref ModelsLayer]
      MemorySize: 1024  # halves the seconds of a cold start's imports. More would be paid for while a model answers
      EphemeralStorage:  # for copies of the largest indexes of knowledge. SnapStart allows only 512 MB
        Size: !If [HasSnapStart, 512, 2048]
      SnapStart:
        ApplyOn: !If [HasSnapStart, PublishedVersions, None]
      Timeout: 900
      EventInvokeConfig: &no-retries
        MaximumRetryAttempts: 0  # the task counts and retries its own attempts
        MaximumEventAgeInSeconds: 120
      Environment:
        Variables:
          MODEL_KEYS: !GetAtt ModelKeys.Id
          CONNECTION_WORKER_FUNCTION: !Ref ConnectionWorkerFunction
          CONVERTER_FUNCTION: !Ref ConverterFunction
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction

  ModelVersion:  # not SAM's AutoPublishAlias, which takes no condition
    Type: AWS::Lambda::Version
    Condition: HasSnapStart
    Properties:
      FunctionName: !Ref ModelFunction
      # Each release changes a layer. That publishes a new version, and deletes the old one with its billed snapshot.
      Description: !Sub ${CoreLayer} ${ModelsLayer}

  ModelAlias:
    Type: AWS::Lambda::Alias
    Condition: HasSnapStart
    Properties:
      Name: live
      FunctionName: !Ref ModelFunction
      FunctionVersion: !GetAtt ModelVersion.Version

  ModelAliasInvokeConfig:
    Type: AWS::Lambda::EventInvokeConfig
    Condition: HasSnapStart
    DependsOn: ModelAlias
    Properties:
      FunctionName: !Ref ModelFunction
      Qualifier: live
      MaximumRetryAttempts: 0
      MaximumEventAgeInSeconds: 120

  CourierFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/platform_worker
      Role: !GetAtt CourierRole.Arn
      Timeout: 900
      EventInvokeConfig: *no-retries
      Environment:
        Variables:
          PLATFORM_KEY: !GetAtt PlatformKey.Id
          CONVERTER_FUNCTION: !Ref ConverterFunction

  ConverterFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/converter
      Role: !GetAtt ConverterRole.Arn
      Layers: [!Ref DocumentsLayer]
      MemorySize: 2048  # a whole CPU, and spare memory beside a child process at its limit
      Timeout: 100

  StewardFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/installation_worker
      Role: !GetAtt StewardRole.Arn
      Timeout: 300
      EventInvokeConfig: *no-retries
      Environment:
        Variables:
          PLATFORM_KEY: !GetAtt PlatformKey.Id
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction
      Events:
        SlackOAuth:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: GET, Path: /slack/oauth}
        OpenIdStart:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: GET, Path: /oidc/start}
        OpenIdCallback:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: GET, Path: /oidc/callback}

  ConnectionWorkerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/connection_worker
      Role: !GetAtt ConnectionWorkerRole.Arn
      Layers: [!Ref McpLayer]
      MemorySize: 1024  # a browser waits while the SDK loads
      Timeout: 40  # no longer than a lease on refreshing
      EventInvokeConfig: *no-retries
      Environment:
        Variables:
          PLATFORM_KEY: !GetAtt PlatformKey.Id
      Events:
        Link:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/connections/start/{link}"}
        Callback:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/connections/callback/{provider}"}
        Client:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: GET, Path: /connections/client.json}

  DeliverFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/deliver
      Role: !GetAtt DeliverRole.Arn
      Layers: [!Ref ChatLayer]
      MemorySize: 1280  # for cold starts and long answers. More would be paid for while a platform answers
      Timeout: 40
      Environment:
        Variables:
          PLATFORM_KEY: !GetAtt PlatformKey.Id
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction
          INSTALLATION_WORKER_FUNCTION: !Ref StewardFunction
      Events:
        Nudges:
          Type: SQS
          Properties:
            Queue: !GetAtt Outbox.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]

  HostsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/hosts
      Role: !GetAtt HostsRole.Arn
      Layers: [!Ref SocketsLayer]
      Timeout: 28
      Environment:
        Variables:
          HOST_KEYS: !GetAtt HostKeys.Id
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction
          CONVERTER_FUNCTION: !Ref ConverterFunction
          SOCKET_URL: *socket-url
      Events:
        Pair:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /hosts/v1/pair}
        Ticket:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /hosts/v1/ticket}

  PeersFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/peers
      Role: !GetAtt PeersRole.Arn
      Timeout: 19
      Environment:
        Variables:
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction
          INSTALLATION_WORKER_FUNCTION: !Ref StewardFunction
      Events:
        Letters:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: POST, Path: /peers/v1/letters}

  WakeFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/wake
      Role: !GetAtt WakeRole.Arn
      Timeout: 20
      Environment:
        Variables:
          HOST_KEYS: !GetAtt HostKeys.Id
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction
          STACK: !Ref AWS::StackName
      Events:
        Summonses:
          Type: SQS
          Properties:
            Queue: !GetAtt WakeBuffer.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]

  SweeperFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/sweeper
      Role: !GetAtt SweeperRole.Arn
      Timeout: 55
      Environment:
        Variables:
          MODEL_FUNCTION: *model-function
          PLATFORM_WORKER_FUNCTION: !Ref CourierFunction
          INSTALLATION_WORKER_FUNCTION: !Ref StewardFunction
          CONNECTION_WORKER_FUNCTION: !Ref ConnectionWorkerFunction
      Events:
        EveryMinute:
          Type: Schedule
          Properties: {Schedule: rate(1 minute)}
        AlarmChanged:  # the sweeper itself tells the owners of the two other alarms
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.cloudwatch]
              detail-type: [CloudWatch Alarm State Change]
              resources:
                - !GetAtt ApiErrorsAlarm.Arn
                - !GetAtt ErrorsAlarm.Arn
                - !GetAtt FailedExecutionsAlarm.Arn
                - !GetAtt SweeperSilentAlarm.Arn
                - !GetAtt DeadLettersAlarm.Arn
                - !GetAtt UndeliverableAlarm.Arn

  # ---- Permissions. SAM's generated roles would add managed policies that cover every log group and queue.

  ReadRecords:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What every function may do, which is to log, to read records and to store a large one's body.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt Logs.Arn
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query]
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject]
            Resource: !Sub ${Bucket.Arn}/records/*

  WriteRecords:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Writing any record but the configuration, accounts, sign-ins, hosts and peers.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:PutItem, dynamodb:DeleteItem]
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringNotLike:
                dynamodb:LeadingKeys: [SETTINGS, BOTS, HOSTS, PEERS, ACCOUNTS, "TOKEN*"]

  CountUsage:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Adding to the month's usage, for whatever can end a step.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["USAGE#*"]

  WriteHosts:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Writing a host's record, and reading the keys that go with hosts.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:PutItem
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: [HOSTS, "CLAIM#*", "CONNECTION#*"]
          - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !GetAtt HostKeys.Id}

  RingHosts:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Writing to a host's or a browser's socket, and closing it.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: execute-api:ManageConnections
            Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/v1/*/@connections/*

  SignalTasks:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Waking executions and signalling the outbox.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # This action takes no resource: the task token is the permission.
          - {Effect: Allow, Action: states:SendTaskSuccess, Resource: "*"}
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !GetAtt Outbox.Arn

  IngressRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: &assumed-by-lambda
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref ReadRecords, !Ref WriteRecords, !Ref SignalTasks, !Ref RingHosts, !Ref CountUsage]
      Policies:
        - PolicyName: ingress
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: states:StartExecution
                Resource: &state-machine !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-task
              - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Table.Arn}/index/lists"}
              - &read-platform-key {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !GetAtt PlatformKey.Id}
              - &call-model
                Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !If [HasSnapStart, !Ref ModelAlias, !GetAtt ModelFunction.Arn]
              - &call-platform-worker {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt CourierFunction.Arn}
              - &call-installation-worker {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt StewardFunction.Arn}

  HooksRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: []
      Policies:
        - PolicyName: hooks
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !GetAtt Logs.Arn}
              - {Effect: Allow, Action: [dynamodb:GetItem, dynamodb:Query], Resource: !GetAtt Table.Arn}
              - {Effect: Allow, Action: [s3:GetObject, s3:PutObject], Resource: !Sub "${Bucket.Arn}/records/*"}
              - *read-platform-key
              - *call-platform-worker
              - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt EventDeadLetters.Arn}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition:  # events, and their audit
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["EVENTS#*", "TASK#trigger:*"]

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref SignalTasks, !Ref RingHosts, !Ref CountUsage]
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - &read-files {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Bucket.Arn}/files/*"}
              - &write-files {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${Bucket.Arn}/files/*"}
              - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Table.Arn}/index/lists"}
              - *call-platform-worker
              - *call-installation-worker
              - *call-model
              - &call-converter {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt ConverterFunction.Arn}
              - &pass-conversions
                Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub ${Bucket.Arn}/conversions/*
              - &transfer
                Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub ${Bucket.Arn}/transfers/*
              - Effect: Allow
                Action: [dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
                Condition:  # one statement for all keys of a transaction
                  ForAllValues:StringNotLike:
                    dynamodb:LeadingKeys: [SETTINGS, HOSTS, PEERS]
              - {Effect: Allow, Action: states:StartExecution, Resource: *state-machine}

  McpRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref WriteRecords, !Ref SignalTasks, !Ref RingHosts, !Ref CountUsage]
      Policies:
        - PolicyName: mcp
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - *read-files
              - *call-model
              - *call-platform-worker
              - {Effect: Allow, Action: states:StartExecution, Resource: *state-machine}

  WebRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: []
      Policies:
        - PolicyName: web
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - &log {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !GetAtt Logs.Arn}

  ConverterRole:  # presigned URLs give it the files of one job and a place for one result
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: []
      Policies:
        - PolicyName: converter
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - *log

  PreviewRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: []
      Policies:
        - PolicyName: preview
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - *log
              - *read-files
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["FILE#*"]

  TaskRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref SignalTasks, !Ref RingHosts, !Ref CountUsage]
      Policies:
        - PolicyName: task
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
                Condition:  # it provisions bots
                  ForAllValues:StringNotLike:
                    dynamodb:LeadingKeys: [SETTINGS, HOSTS, PEERS, ACCOUNTS, "TOKEN*"]
              - *call-model
              - *call-platform-worker
              - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt WakeBuffer.Arn}
              - {Effect: Allow, Action: states:StartExecution, Resource: *state-machine}

  ModelRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref SignalTasks, !Ref CountUsage]
      Policies:
        - PolicyName: model
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["TASK#*", "FILE#*", "OUTBOX#*", "SUMMARY#*", "TOOLS#*"]
              - Effect: Allow  # calls to the MCP servers on hosts
                Action: [dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["SERVER_CALLS#*"]
              - Effect: Allow  # the indexes of knowledge
                Action: [dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: [KNOWLEDGE]
              - {Effect: Allow, Action: s3:DeleteObject, Resource: !Sub "${Bucket.Arn}/files/knowledge-*"}
              - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt WakeBuffer.Arn}
              - *read-files
              - *write-files
              - *call-platform-worker
              - *call-converter
              - *pass-conversions
              - &call-connection-worker {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt ConnectionWorkerFunction.Arn}
              - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !GetAtt ModelKeys.Id}
              - Effect: Allow
                Action: [bedrock:InvokeModel, bedrock:InvokeModelWithResponseStream]
                Resource:  # an inference profile calls its model in any region
                  - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
                  - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:inference-profile/*
                  - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:application-inference-profile/*

  DeliverRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref WriteRecords, !Ref SignalTasks, !Ref RingHosts]
      Policies:
        - PolicyName: deliver
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt Outbox.Arn
              - *read-platform-key
              - *read-files
              - *call-platform-worker
              - *call-installation-worker
              - {Effect: Allow, Action: states:StartExecution, Resource: *state-machine}

  CourierRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref WriteRecords, !Ref SignalTasks, !Ref RingHosts, !Ref CountUsage]
      Policies:
        - PolicyName: courier
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - *read-platform-key
              - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Table.Arn}/index/lists"}
              - *read-files
              - *write-files
              - *call-converter
              - *pass-conversions
              - {Effect: Allow, Action: states:StartExecution, Resource: *state-machine}

  StewardRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref WriteRecords, !Ref SignalTasks, !Ref RingHosts, !Ref CountUsage]
      Policies:
        - PolicyName: steward
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - *read-platform-key
              - *call-platform-worker
              - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Table.Arn}/index/lists"}
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: [HOSTS]

  ConnectionWorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords]
      Policies:
        - PolicyName: connection-worker
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - *read-platform-key
              - Effect: Allow
                Action: [dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
                Condition:  # a sign-in lets the tasks go on that wait for it
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: [OAUTH, "TOOLS#*", "TASK#*", "WAIT#*", "CONVERSATION#*", "OUTBOX#*"]
              - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt Outbox.Arn}
              - {Effect: Allow, Action: states:StartExecution, Resource: *state-machine}
              - {Effect: Allow, Action: sts:AssumeRole, Resource: !Sub "arn:${AWS::Partition}:iam::*:role/threadcrew-mcp-*"}

  HostsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref WriteRecords, !Ref SignalTasks, !Ref WriteHosts, !Ref RingHosts, !Ref CountUsage]
      Policies:
        - PolicyName: hosts
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - *transfer
              - *read-files
              - *write-files
              - *call-platform-worker
              - *call-converter
              - *pass-conversions

  PeersRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref SignalTasks, !Ref RingHosts, !Ref CountUsage]
      Policies:
        - PolicyName: peers
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringNotLike:
                    dynamodb:LeadingKeys: [SETTINGS, BOTS, HOSTS, ACCOUNTS, "TOKEN*"]
              - *call-platform-worker
              - *call-installation-worker
              - {Effect: Allow, Action: states:StartExecution, Resource: *state-machine}

  WakeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref WriteRecords, !Ref SignalTasks, !Ref WriteHosts, !Ref RingHosts]
      Policies:
        - PolicyName: wake
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - *call-platform-worker
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt WakeBuffer.Arn
              - {Effect: Allow, Action: ec2:DescribeInstances, Resource: "*"}  # EC2 has no narrower resource for it
              - Effect: Allow
                Action: [ec2:StartInstances, ec2:StopInstances]
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                Condition:
                  StringLike:
                    aws:ResourceTag/threadcrew-host: !Sub ${AWS::StackName}/*

  SweeperRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: *assumed-by-lambda
      ManagedPolicyArns: [!Ref ReadRecords, !Ref WriteRecords, !Ref SignalTasks, !Ref RingHosts, !Ref CountUsage]
      Policies:
        - PolicyName: sweeper
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: dynamodb:Query
                Resource: [!Sub "${Table.Arn}/index/due", !Sub "${Table.Arn}/index/lists"]
              - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt Bucket.Arn}
              - {Effect: Allow, Action: s3:DeleteObject, Resource: [!Sub "${Bucket.Arn}/records/*", !Sub "${Bucket.Arn}/files/*"]}
              - *call-model
              - *call-connection-worker
              - *call-platform-worker
              - *call-installation-worker
              - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt WakeBuffer.Arn}
              - {Effect: Allow, Action: states:StartExecution, Resource: *state-machine}

  StateMachineRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: states.amazonaws.com}}]
      Policies:
        - PolicyName: state-machine
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt TaskFunction.Arn}

  # ---- The optional listener. Its public address spares it a NAT gateway, and nothing can connect to it.

  ListenerNetwork:
    Type: AWS::EC2::VPC
    Condition: HasListener
    Properties: {CidrBlock: 10.0.0.0/24, Tags: *tags}

  ListenerSubnet:
    Type: AWS::EC2::Subnet
    Condition: HasListener
    Properties:
      VpcId: !Ref ListenerNetwork
      CidrBlock: 10.0.0.0/26
      AvailabilityZone: !Select [0, !GetAZs ""]
      Tags: *tags

  ListenerGateway:
    Type: AWS::EC2::InternetGateway
    Condition: HasListener
    Properties: {Tags: *tags}

  ListenerGatewayAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Condition: HasListener
    Properties: {VpcId: !Ref ListenerNetwork, InternetGatewayId: !Ref ListenerGateway}

  ListenerRoutes:
    Type: AWS::EC2::RouteTable
    Condition: HasListener
    Properties: {VpcId: !Ref ListenerNetwork, Tags: *tags}

  ListenerWayOut:
    Type: AWS::EC2::Route
    Condition: HasListener
    DependsOn: ListenerGatewayAttachment
    Properties: {RouteTableId: !Ref ListenerRoutes, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref ListenerGateway}

  ListenerSubnetRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: HasListener
    Properties: {SubnetId: !Ref ListenerSubnet, RouteTableId: !Ref ListenerRoutes}

  ListenerFirewall:
    Type: AWS::EC2::SecurityGroup
    Condition: HasListener
    Properties:
      GroupDescription: Only HTTPS, and only outward.
      VpcId: !Ref ListenerNetwork
      SecurityGroupEgress: [{IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0}]
      Tags: *tags

  ListenerCluster:
    Type: AWS::ECS::Cluster
    Condition: HasListener
    Properties: {Tags: *tags}

  ListenerTask:
    Type: AWS::ECS::TaskDefinition
    Condition: HasListener
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "256"
      Memory: "512"
      RuntimePlatform: {OperatingSystemFamily: LINUX, CpuArchitecture: ARM64}
      ExecutionRoleArn: !GetAtt ListenerLaunchRole.Arn
      TaskRoleArn: !GetAtt ListenerRole.Arn
      ContainerDefinitions:
        - Name: listener
          Image: !Ref ListenerImage
          LinuxParameters: {InitProcessEnabled: true}  # or a stop signal would not reach it
          Environment:
            - {Name: AWS_DEFAULT_REGION, Value: !Ref AWS::Region}
            - {Name: TABLE, Value: !Ref Table}
            - {Name: BUCKET, Value: !Ref Bucket}
            - {Name: PLATFORM_KEY, Value: !GetAtt PlatformKey.Id}
            - {Name: URL, Value: !Sub "https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}"}
          LogConfiguration:
            LogDriver: awslogs
            Options: {awslogs-group: !Ref Logs, awslogs-region: !Ref AWS::Region, awslogs-stream-prefix: listener}
      Tags: *tags

  ListenerService:
    Type: AWS::ECS::Service
    Condition: HasListener
    DependsOn: [ListenerWayOut, ListenerSubnetRoutes]
    Properties:
      Cluster: !Ref ListenerCluster
      TaskDefinition: !Ref ListenerTask
      LaunchType: FARGATE
      DesiredCount: 1
      DeploymentConfiguration:
        DeploymentCircuitBreaker: {Enable: true, Rollback: true}
      NetworkConfiguration:
        AwsvpcConfiguration: {AssignPublicIp: ENABLED, Subnets: [!Ref ListenerSubnet], SecurityGroups: [!Ref ListenerFirewall]}
      Tags: *tags

  ListenerLaunchRole:
    Type: AWS::IAM::Role
    Condition: HasListener
    Properties:
      AssumeRolePolicyDocument: &assumed-by-ecs
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: ecs-tasks.amazonaws.com}}]
      Policies:
        - PolicyName: launch
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ecr:GetAuthorizationToken, Resource: "*"}  # ECR has no narrower resource for it
              - Effect: Allow
                Action: [ecr:BatchCheckLayerAvailability, ecr:BatchGetImage, ecr:GetDownloadUrlForLayer]
                Resource: !Sub arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/*
              - {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !GetAtt Logs.Arn}

  ListenerRole:
    Type: AWS::IAM::Role
    Condition: HasListener
    Properties:
      AssumeRolePolicyDocument: *assumed-by-ecs
      Policies:
        - PolicyName: listener
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - *read-platform-key
              - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${Bucket.Arn}/records/*"}
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: [SETTINGS]

  # ---- Alarms. docs/runbook.md has an entry for each. A filter's metric costs nothing until a line matches.

  AlarmTopic:
    Type: AWS::SNS::Topic
    Condition: HasAlarmEmail
    Properties:
      Tags: *tags

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-ApiErrors
      AlarmDescription: Webhooks or API requests are failing.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref HttpApi}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: &alarm-actions
        Fn::If: [HasAlarmEmail, [!Ref AlarmTopic], []]
      Tags: *tags

  ErrorsFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '?ERROR ?"Task timed out" ?"Status: timeout" ?"Status: error"'
      MetricTransformations:
        - {MetricNamespace: !Sub "Threadcrew/${AWS::StackName}", MetricName: Errors, MetricValue: "1"}

  ErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-Errors
      AlarmDescription: A function has logged an error, timed out or crashed.
      Namespace: !Sub Threadcrew/${AWS::StackName}
      MetricName: Errors
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: *alarm-actions
      Tags: *tags

  FailedExecutionsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-FailedExecutions
      AlarmDescription: A task's execution has failed.
      Namespace: AWS/States
      MetricName: ExecutionsFailed
      Dimensions: [{Name: StateMachineArn, Value: !Ref StateMachine}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: *alarm-actions
      Tags: *tags

  SweeperSilentAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-SweeperSilent
      AlarmDescription: The sweeper has not run for ten minutes.
      Namespace: AWS/Lambda
      MetricName: Invocations
      Dimensions: [{Name: FunctionName, Value: !Ref SweeperFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: *alarm-actions
      Tags: *tags

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-DeadLetters
      AlarmDescription: A conversation's posts have failed ten times.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt OutboxDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: ignore
      AlarmActions: *alarm-actions
      Tags: *tags

  UndeliverableFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.event = "undeliverable" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "Threadcrew/${AWS::StackName}", MetricName: Undeliverable, MetricValue: "1"}

  UndeliverableAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-Undeliverable
      AlarmDescription: A platform has refused a post for good.
      Namespace: !Sub Threadcrew/${AWS::StackName}
      MetricName: Undeliverable
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: *alarm-actions
      Tags: *tags

  ListenerAwayFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.message = "listener away" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "Threadcrew/${AWS::StackName}", MetricName: ListenerAway, MetricValue: "1"}

  ListenerAwayAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-ListenerAway
      AlarmDescription: A chat platform's listener has not reported for 15 minutes.
      Namespace: !Sub Threadcrew/${AWS::StackName}
      MetricName: ListenerAway
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: *alarm-actions
      Tags: *tags

  MonthlyCapFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.message = "monthly cap" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "Threadcrew/${AWS::StackName}", MetricName: MonthlyCap, MetricValue: "1"}

  MonthlyCapAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-MonthlyCap
      AlarmDescription: Models have cost 80% or 100% of the monthly cap.
      Namespace: !Sub Threadcrew/${AWS::StackName}
      MetricName: MonthlyCap
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: *alarm-actions
      Tags: *tags

  # ---- Saved queries. infra/threadcrew_infra/operations/queries.py has the same ones.

  TaskStoryQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/task-story
      LogGroupNames: [!Ref Logs]
      QueryString: >-
        filter task = "TASK_ID" and ispresent(event)
        | fields @timestamp, event, actor, bot, attempt, reason
        | sort @timestamp asc

  RefusalsQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/refusals
      LogGroupNames: [!Ref Logs]
      QueryString: >-
        filter event in ["refused"]
        | stats count(event) as times by reason, author
        | sort times desc

  RetriesAndTimeoutsQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/retries-and-timeouts
      LogGroupNames: [!Ref Logs]
      QueryString: >-
        filter event in ["retried", "failed", "reminded", "paused", "recovered"]
        | stats count(event) as times by event, reason, bot
        | sort times desc

  ApprovalsByPersonQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/approvals-by-person
      LogGroupNames: [!Ref Logs]
      QueryString: >-
        filter event in ["approval_approved", "approval_allowed", "approval_denied"]
        | stats count(event) as times by actor, event
        | sort times desc

  SlowestStepsQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/slowest-steps
      LogGroupNames: [!Ref Logs]
      QueryString: >-
        filter event in ["returned"]
        | fields @timestamp, task, bot, seconds
        | sort seconds desc

  SpendByBotQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/spend-by-bot
      LogGroupNames: [!Ref Logs]
      QueryString: >-
        filter event in ["charged"]
        | stats count(event) as attempts, count(dollars) as priced, sum(tokens) as total_tokens, sum(dollars) as total_dollars by bot
        | sort total_dollars desc

  FailedDeliveriesQuery:
    Type: AWS::Logs::QueryDefinition
    Properties:
      Name: !Sub ${AWS::StackName}/failed-deliveries
      LogGroupNames: [!Ref Logs]
      QueryString: >-
        filter event in ["undeliverable", "delivery_postponed"]
        | fields @timestamp, event, task, conversation, reason
        | sort @timestamp desc

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Condition: HasDashboard
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "alarm", "width": 24, "height": 3, "properties": {"title": "Alarms", "alarms": [
            "${ApiErrorsAlarm.Arn}", "${ErrorsAlarm.Arn}", "${FailedExecutionsAlarm.Arn}", "${SweeperSilentAlarm.Arn}",
            "${DeadLettersAlarm.Arn}", "${UndeliverableAlarm.Arn}", "${ListenerAwayAlarm.Arn}", "${MonthlyCapAlarm.Arn}"]}},
          {"type": "metric", "width": 8, "properties": {"title": "Requests", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["AWS/ApiGateway", "Count", "ApiId", "${HttpApi}"], [".", "4xx", ".", "."], [".", "5xx", ".", "."],
            [".", "Count", ".", "${PreviewApi}", {"label": "Previews"}]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Time to acknowledge", "region": "${AWS::Region}", "stat": "p99", "metrics": [
            ["AWS/Lambda", "Duration", "FunctionName", "${IngressFunction}"]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Executions", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["AWS/States", "ExecutionsStarted", "StateMachineArn", "${StateMachine}"], [".", "ExecutionsFailed", ".", "."]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Model steps at once", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${ModelFunction}"]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Oldest unsent post", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${Outbox.QueueName}"]]}},
          {"type": "log", "width": 8, "properties": {"title": "Spend by bot", "region": "${AWS::Region}", "view": "table",
            "query": "SOURCE '${Logs}' | filter event = 'charged' | stats sum(tokens), sum(dollars) by bot"}}
        ]}

Outputs:
  Url:
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  PreviewUrl:
    Value: !Sub https://${PreviewApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  SocketControlUrl:
    Value: !Sub https://${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/v1
  Table:
    Value: !Ref Table
  Bucket:
    Value: !Ref Bucket
  PlatformKey:
    Value: !GetAtt PlatformKey.Id
  ModelKeys:
    Value: !GetAtt ModelKeys.Id
  HostKeys:
    Value: !GetAtt HostKeys.Id
  ConnectionWorkerRole:
    Value: !GetAtt ConnectionWorkerRole.Arn
