package sam

import "strings"

func (g *graphQL) addDataSources() {
	all := g.properties.open("DataSources", "DynamoDb:=map Lambda:=map")
	tables, functions := all.at("DynamoDb"), all.at("Lambda")
	for _, name := range keys(tables.m) {
		f := tables.entry(name, `DeltaSync Description Name Permissions:=list Region ServiceRoleArn TableArn TableName!
			UseCallerCredentials Versioned`)
		f.exclusive("ServiceRoleArn", "Permissions")
		config := f.pick("DeltaSync>DeltaSyncConfig TableName UseCallerCredentials Versioned")
		config["AwsRegion"] = firstSet(f.get("Region"), ref("AWS::Region"))
		arn := firstSet(f.get("TableArn"), subWith("arn:"+anyPartition+":dynamodb:${__Region__}:${AWS::AccountId}:table/${__TableName__}",
			object{"__Region__": config["AwsRegion"], "__TableName__": f.get("TableName")}))
		permissions := []string{"Read", "Write"}
		if f.has("Permissions") {
			permissions = permissionsOf(f)
		}
		g.addDataSource(f, name, "DynamoDB", object{"Type": "AMAZON_DYNAMODB", "DynamoDBConfig": config},
			"ToTableConnector", endpoint{kind: "AWS::DynamoDB::Table", values: object{"Arn": arn}}, permissions)
	}
	for _, name := range keys(functions.m) {
		f := functions.entry(name, "Description FunctionArn! Name ServiceRoleArn")
		g.addDataSource(f, name, "Lambda", object{"Type": "AWS_LAMBDA", "LambdaConfig": f.pick("FunctionArn>LambdaFunctionArn")},
			"ToLambdaConnector", endpoint{kind: "AWS::Lambda::Function", values: f.pick("FunctionArn>Arn")}, []string{"Write"})
	}
}

// addDataSource generates a data source and, unless it brings a role, one that may reach what it stands for.
func (g *graphQL) addDataSource(f fields, name, kind string, properties object, connector string, to endpoint, permissions []string) {
	id := g.id + name + kind + "DataSource"
	properties["Name"], properties["Description"], properties["ServiceRoleArn"] = firstSet(f.get("Name"), name), f.get("Description"), f.get("ServiceRoleArn")
	if f.exists() && !f.has("ServiceRoleArn") {
		properties["ServiceRoleArn"] = g.addServiceRole(id+"Role", "appsync", object{})
		g.connect(id+connector, f, endpoint{kind: "AWS::AppSync::DataSource", values: object{"RoleName": ref(id + "Role")}}, to, permissions, "")
	}
	g.addPart(id, "DataSource", properties)
	g.sources[name] = getAtt(id, "Name")
}

func (g *graphQL) addFunctions() {
	all := g.properties.at("Functions")
	for _, name := range keys(all.m) {
		if all.at(name).has("Id") {
			g.functions[name] = all.entry(name, "Id").get("Id")
			continue
		}
		f := all.entry(name, "CodeUri DataSource:string! Description InlineCode MaxBatchSize Name Runtime! Sync")
		f.either("CodeUri", "InlineCode")
		properties := f.pick("CodeUri>CodeS3Location Description InlineCode>Code MaxBatchSize Sync>SyncConfig")
		properties["Name"], properties["Runtime"], properties["DataSourceName"] = firstSet(f.get("Name"), name), runtimeOf(f), g.dataSourceOf(f)
		g.addPart(g.id+name, "FunctionConfiguration", properties)
		g.functions[name] = getAtt(g.id+name, "FunctionId")
	}
}

func runtimeOf(f fields) object {
	return f.open("Runtime", "Name! Version!").pick("Name Version>RuntimeVersion")
}

func (g *graphQL) dataSourceOf(f fields) any {
	switch name, id := f.text("DataSource"), g.id+"NoneDataSource"; {
	case name == "":
		return f.get("DataSource")
	case strings.EqualFold(name, "none"):
		g.addPart(id, "DataSource", object{"Name": id, "Type": "NONE"})
		return getAtt(id, "Name")
	case g.sources[name] == nil:
		f.fail("DataSource", "is not NONE, nor among the API's DataSources; define it there, or give the name of an outside one by a function such as Fn::GetAtt")
	}
	return g.sources[f.text("DataSource")]
}

// passThrough is the code of a resolver that has none. It is SAM's to the byte, so that a moved stack has no change.
const passThrough = "\nexport function request(ctx) {\n    return {};\n}\n\nexport function response(ctx) {\n    return ctx.prev.result;\n}\n"

func (g *graphQL) addResolvers() {
	all := g.properties.at("Resolvers")
	for _, operation := range keys(all.m) {
		all.checkKind(operation, all.get(operation), "=map")
		for _, name := range keys(all.at(operation).m) {
			f := all.at(operation).entry(name, "Caching CodeUri FieldName InlineCode MaxBatchSize Pipeline:=list! Runtime Sync")
			f.exclusive("CodeUri", "InlineCode")
			properties := f.pick("Caching>CachingConfig CodeUri>CodeS3Location InlineCode>Code MaxBatchSize Sync>SyncConfig")
			properties["Kind"], properties["TypeName"], properties["FieldName"] = "PIPELINE", operation, firstSet(f.get("FieldName"), name)
			f.needs("Runtime", "CodeUri", "InlineCode")
			if properties["Runtime"] = runtimeOf(f); !f.has("Runtime") {
				properties["Runtime"] = object{"Name": "APPSYNC_JS", "RuntimeVersion": "1.0.0"}
			}
			if !f.has("CodeUri") && !f.has("InlineCode") {
				properties["Code"] = passThrough
			}
			pipeline := []any{}
			for _, step := range asList(f.get("Pipeline")) {
				if g.functions[asString(step)] == nil {
					f.fail("Pipeline", "lists something that is not among the API's Functions; define it there, with Id if it is an outside one")
				}
				pipeline = append(pipeline, g.functions[asString(step)])
			}
			properties["PipelineConfig"] = object{"Functions": pipeline}
			dependOn(g.addPart(g.id+operation+name, "Resolver", properties), g.id+"Schema")
		}
	}
}
