type: AWS::IAM::InstanceProfile
needs:
  - name: First
    type: AWS::IAM::Role
    properties: &role
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}]
  - {name: Second, type: AWS::IAM::Role, properties: *role}
id: '[\w-]{1,128}'
attributes: {Arn: "arn:<Partition>:iam::<Account>:instance-profile/(app/)?<ID>"}
samples:
  - create: {Roles: [<First>]}
    updates: [{Roles: [<Second>]}, {Roles: []}]
  - create: {InstanceProfileName: <Unique>, Path: /app/, Roles: [<First>]}
