type: AWS::ApiGatewayV2::Authorizer
needs:
  - {name: Api, type: AWS::ApiGatewayV2::Api, properties: {ProtocolType: HTTP}}
id: \w+\|<Api>
ref: \w+
attributes: {AuthorizerId: \w+}
samples:
  - create:
      ApiId: <Api>
      Name: <Unique>
      AuthorizerType: REQUEST
      AuthorizerPayloadFormatVersion: "1.0"
      AuthorizerUri: arn:<Partition>:apigateway:<Region>:lambda:path/2015-03-31/functions/arn:<Partition>:lambda:<Region>:<Account>:function:one/invocations
    updates:
      - Name: <Unique>-renamed
        IdentitySource: [$request.header.Authorization]
        IdentityValidationExpression: ^Bearer .+$
        AuthorizerPayloadFormatVersion: "2.0"
        AuthorizerUri: arn:<Partition>:apigateway:<Region>:lambda:path/2015-03-31/functions/arn:<Partition>:lambda:<Region>:<Account>:function:two/invocations
        AuthorizerCredentialsArn: arn:<Partition>:iam::<Account>:role/invoker
        AuthorizerResultTtlInSeconds: 60
        EnableSimpleResponses: true
  - create:
      ApiId: <Api>
      Name: <Unique>
      AuthorizerType: JWT
      IdentitySource: [$request.header.Authorization]
      JwtConfiguration: {Issuer: "https://accounts.google.com", Audience: [shop]}
    updates:
      - JwtConfiguration: {Issuer: "https://accounts.google.com", Audience: [shop, app]}
kept:
  AuthorizerType: The two types share no settings.
  AuthorizerUri: A Lambda authorizer needs it.
  AuthorizerPayloadFormatVersion: A Lambda authorizer of an HTTP API needs it.
  JwtConfiguration: A JWT authorizer needs it.
gaps:
  - {calls: [GetAuthorizers], checks: [lost-reply], reason: moto cannot list authorizers.}
# The schema calls these write-only, so drift finds another value but not one that came or went.
unwatched: [AuthorizerCredentialsArn, EnableSimpleResponses]
notOnAWS:
  - with: [role/invoker]
    reason: The role does not exist.
