# A notes API: POST /notes keeps a note, and GET /notes/{id} returns it. Callers sign their requests with IAM.
Transform: AWS::Serverless-2016-10-31

Parameters:
  Stage:
    Type: String
    AllowedValues: [dev, prod]

Globals:
  Function:
    Runtime: python3.13
    CodeUri: src
    Timeout: 10
    Environment:
      Variables:
        TABLE: !Ref Notes
        STAGE: !Ref Stage
  HttpApi:
    Auth:
      EnableIamAuthorizer: true
      DefaultAuthorizer: AWS_IAM

Resources:
  Notes:
    Type: AWS::Serverless::SimpleTable

  AddNote:
    Type: AWS::Serverless::Function
    Properties:
      Handler: notes.add
      Policies:
        - DynamoDBWritePolicy: {TableName: !Ref Notes}
      Events:
        Post:
          Type: HttpApi
          Properties: {Method: post, Path: /notes}

  GetNote:
    Type: AWS::Serverless::Function
    Properties:
      Handler: notes.get
      Policies:
        - DynamoDBReadPolicy: {TableName: !Ref Notes}
      Events:
        Get:
          Type: HttpApi
          Properties: {Method: get, Path: "/notes/{id}"}

Outputs:
  ApiUrl:
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/notes
  TableName:
    Value: !Ref Notes
