type: AWS::IAM::Policy
needs:
  - name: Role
    type: AWS::IAM::Role
    properties: &role
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
  - {name: Other, type: AWS::IAM::Role, properties: *role}
  - {name: User, type: AWS::IAM::User}
  - {name: Group, type: AWS::IAM::Group}
id: UpdraftTest-Subject-\w{12}
attributes: {Id: <ID>}
samples:
  - create:
      PolicyName: work
      PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sqs:ListQueues", Resource: "*"}]}
      Roles: [<Role>]
    updates:
      - PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sns:ListTopics", Resource: "*"}]}
        Roles: [<Role>, <Other>]
        Users: [<User>]
        Groups: [<Group>]
      - {PolicyName: renamed, Roles: null, Users: [<User>]}
unwatched: [Roles, Users, Groups]
