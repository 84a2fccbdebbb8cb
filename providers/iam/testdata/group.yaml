type: AWS::IAM::Group
id: '[\w-]{1,128}'
attributes: {Arn: "arn:<Partition>:iam::<Account>:group/(app/)?<ID>"}
samples:
  - create: {}
    updates:
      - Path: /app/
        ManagedPolicyArns: ["arn:<Partition>:iam::aws:policy/AmazonSQSReadOnlyAccess"]
        Policies:
          - PolicyName: read
            PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sqs:ListQueues", Resource: "*"}]}
  - create: {GroupName: <Unique>}
gaps:
  - {properties: [Path], reason: moto changes the path only together with the name.}
