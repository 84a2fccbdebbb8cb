type: AWS::IAM::ManagedPolicy
needs:
  - name: Role
    type: AWS::IAM::Role
    properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}]
  - {name: User, type: AWS::IAM::User}
  - {name: Group, type: AWS::IAM::Group}
id: arn:<Partition>:iam::<Account>:policy/(app/)?[\w-]{1,128}
attributes:
  PolicyArn: <ID>
  PolicyId: A\w+
  DefaultVersionId: v\d+
  AttachmentCount: \d+
  PermissionsBoundaryUsageCount: "0"
  IsAttachable: true|false
  CreateDate: 20\S+Z
  UpdateDate: 20\S+Z
unwatched: [Roles, Users, Groups]
samples:
  - create:
      PolicyDocument: &queues {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sqs:ListQueues", Resource: "*"}]}
    updates:
      - PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sns:ListTopics", Resource: "*"}]}
        Roles: [<Role>]
        Users: [<User>]
        Groups: [<Group>]
  - create: {ManagedPolicyName: <Unique>, Path: /app/, Description: Lists queues, PolicyDocument: *queues}
