type: AWS::EC2::InternetGateway
id: igw-\w+
attributes: {InternetGatewayId: <ID>}
samples:
  - create: {}
    updates:
      - Tags: [{Key: team, Value: a}, {Key: app, Value: b}]
      - Tags: [{Key: team, Value: ""}]
