type: AWS::ApiGateway::Account
needs:
  - name: Role
    type: AWS::IAM::Role
    properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: apigateway.amazonaws.com}}]
      ManagedPolicyArns: ["arn:<Partition>:iam::aws:policy/service-role/AmazonAPIGatewayPushToCloudWatchLogs"]
id: <Account>
attributes: {Id: <ID>}
samples:
  - create: {}
    updates:
      - CloudWatchRoleArn: <Role.Arn>
gaps:
  - {checks: [gone], reason: "The setting outlives its resource, on AWS too."}
notOnAWS:
  - reason: It would replace the region's own logging role for API Gateway, which a delete does not put back.
