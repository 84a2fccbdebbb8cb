type: AWS::Lambda::Permission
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
id: (<Function>|<Function.Arn>)\|UpdraftTest-Subject-\w{12}
ref: UpdraftTest-Subject-\w{12}
attributes: {Id: 'UpdraftTest-Subject-\w{12}'}
samples:
  - create:
      FunctionName: <Function.Arn>
      Action: lambda:InvokeFunction
      Principal: s3.amazonaws.com
      SourceAccount: <Account>
      SourceArn: arn:<Partition>:s3:::<Unique>
  - create: {FunctionName: <Function>, Action: "lambda:InvokeFunction", Principal: "*", PrincipalOrgID: o-abcdefghij}
  - create: {FunctionName: <Function>, Action: "lambda:InvokeFunctionUrl", Principal: <Account>, FunctionUrlAuthType: AWS_IAM}
  - create: {FunctionName: <Function>, Action: "lambda:InvokeFunction", Principal: <Account>, InvokedViaFunctionUrl: true}
  - create: {FunctionName: <Function>, Action: "lambda:InvokeFunction", Principal: alexa-appkit.amazon.com, EventSourceToken: amzn1.ask.skill.1}
gaps:
  - {properties: [EventSourceToken, FunctionUrlAuthType, InvokedViaFunctionUrl], reason: moto makes no condition of them.}
