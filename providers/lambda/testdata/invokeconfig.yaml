type: AWS::Lambda::EventInvokeConfig
needs:
  - name: Role
    type: AWS::IAM::Role
    properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: ["arn:<Partition>:iam::aws:policy/AmazonSQSFullAccess", "arn:<Partition>:iam::aws:policy/AmazonKinesisReadOnlyAccess"]
  - name: Function
    type: AWS::Lambda::Function
    properties: {Role: <Role.Arn>, Runtime: python3.13, Handler: index.handler, Code: {ZipFile: "handler = print"}}
  - {name: Queue, type: AWS::SQS::Queue}
id: <Function>\|\$LATEST
samples:
  - create: {FunctionName: <Function>, Qualifier: $LATEST, MaximumRetryAttempts: 1}
    updates:
      - MaximumRetryAttempts: null
        MaximumEventAgeInSeconds: 120
        DestinationConfig: {OnFailure: {Destination: <Queue.Arn>}, OnSuccess: {Destination: <Queue.Arn>}}
gaps:
  - reason: moto adds a second configuration where AWS overwrites the first, so the test deletes the old one.
