type: AWS::IAM::UserToGroupAddition
needs:
  - {name: Readers, type: AWS::IAM::Group}
  - {name: Writers, type: AWS::IAM::Group}
  - {name: First, type: AWS::IAM::User}
  - {name: Second, type: AWS::IAM::User}
id: UpdraftTest-Subject-[A-Z2-7]{12}
attributes: {Id: <ID>}
unwatched: [Users]
samples:
  - create: {GroupName: <Readers>, Users: [<First>]}
    updates: [{GroupName: <Writers>, Users: [<First>, <Second>]}]
