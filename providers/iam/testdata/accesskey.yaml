type: AWS::IAM::AccessKey
needs:
  - {name: User, type: AWS::IAM::User}
id: AKIA\w+
attributes: {Id: <ID>, SecretAccessKey: '\S{40}'}
createOnlyAttributes: [SecretAccessKey]
kept: {Serial: Changing it replaces the key. IAM never sees it.}
samples:
  - create: {UserName: <User>, Serial: 1}
    updates: [{Status: Inactive}]
  - create: {UserName: <User>, Status: Active}
