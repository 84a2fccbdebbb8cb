type: AWS::IAM::User
needs:
  - {name: Group, type: AWS::IAM::Group}
id: '[\w-]{1,64}'
attributes: {Arn: "arn:<Partition>:iam::<Account>:user/(app/)?<ID>"}
samples:
  - create: {}
    updates:
      - Path: /app/
        PermissionsBoundary: arn:<Partition>:iam::aws:policy/AmazonS3ReadOnlyAccess
        Groups: [<Group>]
        LoginProfile: {Password: A1!<Unique>, PasswordResetRequired: true}
        Tags: [{Key: team, Value: a}]
        ManagedPolicyArns: ["arn:<Partition>:iam::aws:policy/AmazonSQSReadOnlyAccess"]
        Policies:
          - PolicyName: read
            PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sqs:ListQueues", Resource: "*"}]}
      - LoginProfile: {Password: B2!<Unique>}
  - create: {UserName: <Unique>}
gaps:
  - properties: [PermissionsBoundary]
    calls: [PutUserPermissionsBoundary, DeleteUserPermissionsBoundary]
    reason: moto has no boundaries for users.
