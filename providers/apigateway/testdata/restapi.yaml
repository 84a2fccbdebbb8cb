type: AWS::ApiGateway::RestApi
needs:
  - {name: File, fixture: definition}
id: \w+
attributes: {RestApiId: <ID>, RootResourceId: \w+}
samples:
  - create: {Name: <Unique>}
    updates:
      - Name: <Unique>-renamed
        Description: Orders
        ApiKeySourceType: AUTHORIZER
        BinaryMediaTypes: [image~1png]
        DisableExecuteApiEndpoint: true
        MinimumCompressionSize: 1024
        EndpointConfiguration: {Types: [REGIONAL]}
        SecurityPolicy: SecurityPolicy_TLS13_1_2_2021_06
        EndpointAccessMode: BASIC
        Policy: {Version: "2012-10-17", Statement: [{Effect: Allow, Principal: "*", Action: "execute-api:Invoke", Resource: "execute-api:/*"}]}
        Tags: [{Key: team, Value: shop}]
  - create: {CloneFrom: abcde12345, EndpointConfiguration: {Types: [PRIVATE], IpAddressType: dualstack, VpcEndpointIds: [vpce-0123]}}
  - create: {Name: <Unique>}
    updates:
      - Body: {openapi: 3.0.1, info: {title: Orders, version: "1"}, paths: {/orders: {get: {responses: {"200": {description: Fine}}}}}}
        Mode: merge
        FailOnWarnings: false
        Parameters: {basepath: ignore}
      - BodyS3Location: {Bucket: <File>, Key: api.json, Version: <File.Version>, ETag: <File.ETag>}
        Mode: merge
kept:
  Name: An API keeps its name when the template no longer gives one.
  EndpointAccessMode: moto never has one to remove. TestRestAPIPatches checks the request.
  CloneFrom: It only counts at create. A change is warned about.
  Body: Removing a definition changes nothing, and is warned about.
  BodyS3Location: As for Body.
  Mode: It goes with the definition.
  Parameters: It goes with the definition.
  FailOnWarnings: It goes with the definition.
  BinaryMediaTypes: moto garbles it on update. TestRestAPIPatches checks the request.
  MinimumCompressionSize: moto does not keep a change. TestRestAPIPatches checks the request.
gaps:
  - properties: [BinaryMediaTypes, DisableExecuteApiEndpoint, MinimumCompressionSize]
    reason: moto loses or garbles their patches.
  - {properties: [SecurityPolicy, EndpointAccessMode], reason: moto does not keep them.}
  - {calls: [TagResource, UntagResource], properties: [Tags], reason: moto tags only stages.}
  - {checks: [gone], reason: moto answers 500 to a second delete.}
notOnAWS:
  - with: [vpce-0123]
    reason: The endpoint and the API to clone do not exist.
