type: AWS::ApiGateway::Method
needs:
  - {name: Api, type: AWS::ApiGateway::RestApi, properties: {EndpointConfiguration: {Types: [REGIONAL]}}}
id: <Api>\|<Api.RootResourceId>\|POST
samples:
  - create: {RestApiId: <Api>, ResourceId: <Api.RootResourceId>, HttpMethod: POST}
    updates:
      - Integration: {Type: MOCK, IntegrationResponses: [{StatusCode: 200}]}
        MethodResponses: [{StatusCode: 200}]
      - AuthorizationType: COGNITO_USER_POOLS
        AuthorizerId: abc123
        AuthorizationScopes: [email]
        ApiKeyRequired: true
        OperationName: Order
        RequestModels: {application/json: Empty}
        RequestParameters: {method.request.querystring.page: false}
        RequestValidatorId: def456
        MethodResponses:
          - {StatusCode: 500}
          - {StatusCode: 200, ResponseModels: {application/json: Empty}, ResponseParameters: {method.response.header.Kind: true}}
        Integration:
          Type: HTTP
          Uri: https://example.com/orders
          IntegrationHttpMethod: PUT
          IntegrationTarget: arn:<Partition>:elasticloadbalancing:<Region>:<Account>:loadbalancer/app/orders/1
          Credentials: arn:<Partition>:iam::<Account>:role/invoker
          ConnectionType: VPC_LINK
          ConnectionId: link1
          ContentHandling: CONVERT_TO_TEXT
          PassthroughBehavior: NEVER
          ResponseTransferMode: BUFFERED
          TimeoutInMillis: 5000
          CacheNamespace: orders
          CacheKeyParameters: [method.request.querystring.page]
          RequestParameters: {integration.request.querystring.page: method.request.querystring.page}
          RequestTemplates: {application/json: $input.body}
          IntegrationResponses:
            - {StatusCode: 500, SelectionPattern: '5\d\d'}
            - StatusCode: 200
              ContentHandling: CONVERT_TO_TEXT
              ResponseParameters: {method.response.header.Kind: "'order'"}
              ResponseTemplates: {application/json: $input.body}
gaps:
  - calls: [UpdateMethod]
    properties: [AuthorizationType, AuthorizerId, AuthorizationScopes, ApiKeyRequired, OperationName, RequestModels, RequestParameters, RequestValidatorId]
    reason: moto has no UpdateMethod.
  - {properties: [Integration.CacheKeyParameters, Integration.ConnectionId, Integration.IntegrationTarget], reason: moto does not keep them.}
notOnAWS:
  - with: [role/invoker]
    reason: The role and the load balancer do not exist.
