type: AWS::Lambda::Url
needs:
  - name: Role
    type: AWS::IAM::Role
    properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
  - name: Function
    type: AWS::Lambda::Function
    properties: {Role: <Role.Arn>, Runtime: python3.13, Handler: index.handler, Code: {ZipFile: "handler = print"}}
  - {name: Alias, type: AWS::Lambda::Alias, properties: {FunctionName: <Function>, Name: live, FunctionVersion: $LATEST}}
id: <Function.Arn>(:live)?
attributes: {FunctionArn: <ID>, FunctionUrl: 'https://\S+'}
samples:
  - create: {TargetFunctionArn: <Function>, AuthType: AWS_IAM}
    updates:
      - AuthType: NONE
        InvokeMode: RESPONSE_STREAM
        Cors:
          AllowCredentials: true
          AllowHeaders: [x-kind]
          AllowMethods: [GET, POST]
          AllowOrigins: ["https://example.com"]
          ExposeHeaders: [x-total]
          MaxAge: 60
  - create: {TargetFunctionArn: <Function.Arn>, Qualifier: live, AuthType: AWS_IAM}
gaps:
  - {properties: [InvokeMode, Cors], reason: "moto keeps the first mode, spells it otherwise, and ignores an empty Cors."}
