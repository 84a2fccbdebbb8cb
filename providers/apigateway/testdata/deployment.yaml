type: AWS::ApiGateway::Deployment
needs:
  - {name: Api, type: AWS::ApiGateway::RestApi, properties: {EndpointConfiguration: {Types: [REGIONAL]}}}
  - name: Method
    type: AWS::ApiGateway::Method
    properties: {RestApiId: <Api>, ResourceId: <Api.RootResourceId>, HttpMethod: GET, Integration: {Type: MOCK}}
id: \w+\|<Api>
ref: \w+
attributes: {DeploymentId: \w+}
samples:
  - create: {RestApiId: <Api>}
    updates:
      - {Description: first, StageName: one}
      - {StageName: two}
gaps:
  - {calls: [UpdateDeployment], properties: [Description], reason: moto has no UpdateDeployment.}
  - {checks: [gone], reason: moto answers 500 for a deployment that is gone.}
