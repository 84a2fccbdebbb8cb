Description: An HTTP API, a queue and a schedule, each with its function, over one table.
Resources:
  Orders:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
  Placed: {Type: AWS::SNS::Topic}
  Jobs: {Type: AWS::SQS::Queue}
  JobsFromPlaced:
    Type: AWS::SNS::Subscription
    Properties: {Protocol: sqs, TopicArn: !Ref Placed, Endpoint: !GetAtt Jobs.Arn}
  Settings:
    Type: AWS::SSM::Parameter
    Properties: {Type: String, Value: "{days} days"}
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
  Policy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: work
      Roles: [!Ref Role]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "dynamodb:PutItem", Resource: !GetAtt Orders.Arn}
          - {Effect: Allow, Action: "sns:Publish", Resource: !Ref Placed}
          - {Effect: Allow, Action: "sqs:*", Resource: !GetAtt Jobs.Arn}
  Front:
    Type: AWS::Lambda::Function
    DependsOn: Policy
    Properties: &function
      Runtime: python3.13
      Handler: index.handler
      Role: !GetAtt Role.Arn
      Environment: {Variables: {TABLE: !Ref Orders}}
      Code: {ZipFile: "def handler(event, context): pass"}
  Worker: {Type: AWS::Lambda::Function, DependsOn: Policy, Properties: *function}
  Nightly: {Type: AWS::Lambda::Function, DependsOn: Policy, Properties: *function}
  WorkerSource:
    Type: AWS::Lambda::EventSourceMapping
    Properties: {FunctionName: !Ref Worker, EventSourceArn: !GetAtt Jobs.Arn}
  Schedule:
    Type: AWS::Events::Rule
    Properties:
      ScheduleExpression: rate(1 day)
      Targets: [{Id: nightly, Arn: !GetAtt Nightly.Arn}]
  ScheduleMayCall:
    Type: AWS::Lambda::Permission
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !Ref Nightly, Principal: events.amazonaws.com, SourceArn: !GetAtt Schedule.Arn}
  Api:
    Type: AWS::ApiGatewayV2::Api
    Properties: {Name: "{stack}", ProtocolType: HTTP}
  ApiToFront:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, IntegrationUri: !GetAtt Front.Arn, PayloadFormatVersion: "2.0"}
  ApiRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: POST /orders, Target: !Sub "integrations/${ApiToFront}"}
  ApiStage:
    Type: AWS::ApiGatewayV2::Stage
    Properties: {ApiId: !Ref Api, StageName: live, AutoDeploy: true}
  ApiMayCall:
    Type: AWS::Lambda::Permission
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !Ref Front, Principal: apigateway.amazonaws.com}
