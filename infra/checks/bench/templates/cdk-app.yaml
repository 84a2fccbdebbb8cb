Description: What CDK writes for a bucket that a custom resource fills. The handler needs its role's policy.
Resources:
  Site: {Type: AWS::S3::Bucket}
  Settings:
    Type: AWS::SSM::Parameter
    Properties: {Type: String, Value: "{days} days"}
  SeederRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Sub "arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"]
  SeederPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: SeederRoleDefaultPolicy
      Roles: [!Ref SeederRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "s3:PutObject", Resource: !Sub "${Site.Arn}/*"}]
  Seeder:
    Type: AWS::Lambda::Function
    DependsOn: [SeederPolicy, SeederRole]
    Properties:
      Runtime: python3.13
      Handler: index.handler
      Role: !GetAtt SeederRole.Arn
      Code: {ZipFile: "def handler(event, context): pass"}
  Seed:
    Type: Custom::Seed
    Properties: {ServiceToken: !GetAtt Seeder.Arn, Bucket: !Ref Site}
