type: AWS::SNS::Subscription
needs:
  - {name: Topic, type: AWS::SNS::Topic}
  - {name: Other, type: AWS::SNS::Topic}
  - {name: Queue, type: AWS::SQS::Queue}
  - name: Role
    type: AWS::IAM::Role
    properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: sns.amazonaws.com}, Action: "sts:AssumeRole"}]
id: (<Topic>|<Other>):[0-9a-f-]{36}
attributes: {Arn: <ID>}
kept:
  Region: It can only be the topic's, where every call goes.
samples:
  - create: {TopicArn: <Topic>, Protocol: sqs, Endpoint: <Queue.Arn>}
    updates:
      - RawMessageDelivery: true
        FilterPolicy: {order: {kind: [new]}}
        FilterPolicyScope: MessageBody
        RedrivePolicy: {deadLetterTargetArn: <Queue.Arn>}
        DeliveryPolicy: {healthyRetryPolicy: {numRetries: 5, minDelayTarget: 10, maxDelayTarget: 20}}
      - {FilterPolicy: {kind: [old]}, Region: <Region>}
  - create: {TopicArn: <Other>, Protocol: firehose, Endpoint: "arn:<Partition>:firehose:<Region>:<Account>:deliverystream/<Unique>"}
    updates: [{SubscriptionRoleArn: <Role.Arn>}]
notOnAWS:
  - with: [deliverystream/]
    reason: The delivery stream does not exist.
