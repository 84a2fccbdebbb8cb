type: AWS::SQS::QueuePolicy
needs:
  - {name: First, type: AWS::SQS::Queue}
  - {name: Second, type: AWS::SQS::Queue}
id: UpdraftTest-Subject-[A-Z2-7]{12}
attributes: {Id: <ID>}
unwatched: [Queues]
samples:
  - create:
      Queues: [<First>]
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: sns.amazonaws.com}, Action: "sqs:SendMessage", Resource: <First.Arn>}]
    updates:
      - Queues: [<First>, <Second>]
        PolicyDocument:
          Version: "2012-10-17"
          Statement: [{Effect: Allow, Principal: {Service: events.amazonaws.com}, Action: "sqs:SendMessage", Resource: "*"}]
