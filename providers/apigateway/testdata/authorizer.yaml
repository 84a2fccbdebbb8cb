type: AWS::ApiGateway::Authorizer
needs:
  - {name: Api, type: AWS::ApiGateway::RestApi, properties: {EndpointConfiguration: {Types: [REGIONAL]}}}
id: <Api>\|\w+
ref: \w+
attributes: {AuthorizerId: \w+}
samples:
  - create:
      RestApiId: <Api>
      Name: <Unique>
      Type: TOKEN
      AuthorizerUri: arn:<Partition>:apigateway:<Region>:lambda:path/2015-03-31/functions/arn:<Partition>:lambda:<Region>:<Account>:function:one/invocations
      IdentitySource: method.request.header.Authorization
    updates:
      - AuthType: custom
        AuthorizerCredentials: arn:<Partition>:iam::<Account>:role/invoker
        AuthorizerResultTtlInSeconds: 60
        IdentityValidationExpression: ^Bearer .+$
        IdentitySource: method.request.header.Token
        AuthorizerUri: arn:<Partition>:apigateway:<Region>:lambda:path/2015-03-31/functions/arn:<Partition>:lambda:<Region>:<Account>:function:two/invocations
      - {Name: <Unique>-renamed, Type: REQUEST, AuthorizerResultTtlInSeconds: 1, IdentitySource: null}
  - create:
      RestApiId: <Api>
      Name: <Unique>
      Type: COGNITO_USER_POOLS
      IdentitySource: method.request.header.Authorization
      ProviderARNs: ["arn:<Partition>:cognito-idp:<Region>:<Account>:userpool/<Region>_one"]
kept:
  AuthorizerUri: A Lambda authorizer needs it.
  ProviderARNs: moto cannot patch it. TestAuthorizerPoolsArePatchedByValue checks the request.
gaps:
  - {checks: [gone], reason: moto answers 500 to a second delete.}
  - {properties: [IdentityValidationExpression], reason: moto loses it at create.}
notOnAWS:
  - with: [role/invoker, userpool/]
    reason: The role and the user pool do not exist.
