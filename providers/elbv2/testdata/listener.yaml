type: AWS::ElasticLoadBalancingV2::Listener
needs:
  - {name: Vpc, type: AWS::EC2::VPC, properties: {CidrBlock: 10.0.0.0/16}}
  - {name: A, type: AWS::EC2::Subnet, properties: {VpcId: <Vpc>, CidrBlock: 10.0.0.0/24, AvailabilityZone: <Region>a}}
  - {name: B, type: AWS::EC2::Subnet, properties: {VpcId: <Vpc>, CidrBlock: 10.0.1.0/24, AvailabilityZone: <Region>b}}
  - {name: Web, type: AWS::ElasticLoadBalancingV2::LoadBalancer, properties: {Scheme: internal, Subnets: [<A>, <B>]}}
  - {name: Net, type: AWS::ElasticLoadBalancingV2::LoadBalancer, properties: {Scheme: internal, Subnets: [<A>], Type: network}}
  - {name: Blue, type: AWS::ElasticLoadBalancingV2::TargetGroup, properties: {VpcId: <Vpc>, Protocol: HTTP, Port: 80}}
  - {name: Green, type: AWS::ElasticLoadBalancingV2::TargetGroup, properties: {VpcId: <Vpc>, Protocol: HTTP, Port: 80}}
  - {name: Stream, type: AWS::ElasticLoadBalancingV2::TargetGroup, properties: {VpcId: <Vpc>, Protocol: TCP, Port: 80}}
  - {name: Certificate, fixture: certificate}
id: arn:<Partition>:elasticloadbalancing:<Region>:<Account>:listener/(app|net)/[\w-]+/\w+/\w+
attributes: {ListenerArn: <ID>}
samples:
  - create: {LoadBalancerArn: <Web>, Port: 80, Protocol: HTTP, DefaultActions: [{Type: forward, TargetGroupArn: <Blue>}]}
    updates:
      - Port: 8080
        DefaultActions:
          - Type: forward
            Order: 1
            ForwardConfig:
              TargetGroups: [{TargetGroupArn: <Blue>, Weight: 9}, {TargetGroupArn: <Green>, Weight: 1}]
              TargetGroupStickinessConfig: {Enabled: true, DurationSeconds: 60}
        Tags: [{Key: team, Value: a}]
      - DefaultActions:
          - {Type: redirect, RedirectConfig: {StatusCode: HTTP_301, Protocol: HTTPS, Port: 443, Host: example.com, Path: /a, Query: b=c}}
      - DefaultActions:
          - {Type: fixed-response, FixedResponseConfig: {StatusCode: 404, ContentType: text/plain, MessageBody: none}}
  - create: {LoadBalancerArn: <Web>, Port: 80, Protocol: HTTP, DefaultActions: [{Type: forward, TargetGroupArn: <Blue>}]}
    updates:
      - {Protocol: HTTPS, Certificates: [{CertificateArn: <Certificate>}], SslPolicy: ELBSecurityPolicy-TLS13-1-2-2021-06}
    oneWay: true
  - create:
      LoadBalancerArn: <Net>
      Port: 443
      Protocol: TLS
      Certificates: [{CertificateArn: <Certificate>}]
      DefaultActions: [{Type: forward, TargetGroupArn: <Stream>}]
      AlpnPolicy: [HTTP2Preferred]
      SslPolicy: ELBSecurityPolicy-TLS13-1-2-2021-06
kept:
  Port: Only a gateway balancer's listener has none, and the balancer cannot change.
  Protocol: Only a gateway balancer's listener has none, and the balancer cannot change.
  AlpnPolicy: moto cannot modify a TLS listener, so its reset is checked on the request.
  Certificates: moto keeps it on an HTTP listener, so its removal is checked on the request.
  SslPolicy: moto keeps it on an HTTP listener, so its reset is checked on the request.
