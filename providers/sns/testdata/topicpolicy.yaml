type: AWS::SNS::TopicPolicy
needs:
  - {name: First, type: AWS::SNS::Topic}
  - {name: Second, type: AWS::SNS::Topic}
id: UpdraftTest-Subject-[A-Z2-7]{12}
attributes: {Id: <ID>}
unwatched: [Topics]
samples:
  - create:
      Topics: [<First>]
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: s3.amazonaws.com}, Action: "sns:Publish", Resource: <First>}]
    updates:
      - Topics: [<First>, <Second>]
        PolicyDocument:
          Version: "2012-10-17"
          Statement: [{Effect: Allow, Principal: {Service: events.amazonaws.com}, Action: "sns:Publish", Resource: "*"}]
