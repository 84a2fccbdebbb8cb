type: AWS::IAM::Role
id: '[\w-]{1,64}'
attributes:
  Arn: arn:<Partition>:iam::<Account>:role/(app/)?<ID>
  RoleId: AROA\w+
samples:
  - create:
      AssumeRolePolicyDocument: &trust
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
    updates:
      - AssumeRolePolicyDocument:
          Version: "2012-10-17"
          Statement: [{Effect: Allow, Principal: {Service: [ec2.amazonaws.com]}, Action: "sts:AssumeRole"}]
        Description: Runs jobs
        MaxSessionDuration: 7200
        PermissionsBoundary: arn:<Partition>:iam::aws:policy/AmazonS3ReadOnlyAccess
        ManagedPolicyArns: ["arn:<Partition>:iam::aws:policy/AmazonSQSReadOnlyAccess"]
        Policies:
          - PolicyName: read
            PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sqs:ListQueues", Resource: "*"}]}
        Tags: [{Key: team, Value: a}]
      - ManagedPolicyArns: ["arn:<Partition>:iam::aws:policy/AmazonSNSReadOnlyAccess"]
        Policies:
          - PolicyName: read
            PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sns:ListTopics", Resource: "*"}]}
  - create: {RoleName: <Unique>, Path: /app/, AssumeRolePolicyDocument: *trust}
