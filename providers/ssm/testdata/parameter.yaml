type: AWS::SSM::Parameter
id: '[\w/-]+'
attributes:
  Arn: arn:<Partition>:ssm:<Region>:<Account>:parameter/\w[\w/-]+
  Type: String|StringList
  Value: a|b|a,b
samples:
  - create: {Name: /app/<Unique>, Type: String, Value: a}
    updates:
      - {Value: b, Description: A letter, AllowedPattern: "^[ab]$", DataType: text, Tags: {team: a, app: b}}
      - {Type: StringList, Value: "a,b", Tags: {team: c}}
  - create: {Type: String, Value: a, Tier: Advanced}
    updates:
      - Policies: '[{"Type":"NoChangeNotification","Version":"1.0","Attributes":{"After":"20","Unit":"Days"}}]'
      - {Tier: Intelligent-Tiering}
# The schema calls all but the last write-only, so one that only the account has is no drift. DataType is its default.
unwatched: [Description, AllowedPattern, Policies, Tier, DataType]
kept:
  Tier: An advanced parameter cannot go back.
gaps:
  - properties: [Policies]
    reason: moto returns them in a form that the SDK cannot read, so the test keeps them from it.
