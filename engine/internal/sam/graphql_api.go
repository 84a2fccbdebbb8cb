package sam

import "strconv"

const graphQLShape = `ApiKeys:=map Auth! Cache DataSources DomainName Functions:=map IntrospectionConfig Logging:=bool|map Name OwnerContact
	QueryDepthLimit ResolverCountLimit Resolvers:=map SchemaInline SchemaUri Tags:=map Visibility XrayEnabled`

// graphQL is an AppSync API that is being expanded.
type graphQL struct {
	*resource
	// sources holds the names of its data sources, and functions the ids of its functions, by their keys.
	sources, functions object
	authorizers        int
}

func expandGraphQLAPI(r *resource) {
	g, f := &graphQL{resource: r, sources: object{}, functions: object{}}, r.properties
	auth := f.open("Auth", providerShape+" Additional:=list")
	properties := g.provider(auth)
	for _, additional := range auth.items("Additional", providerShape) {
		provider := g.provider(additional)
		// Only the main user pool has a default action.
		if pool := copyOf(provider["UserPoolConfig"]); pool["DefaultAction"] != nil {
			delete(pool, "DefaultAction")
			provider["UserPoolConfig"] = pool
			additional.at("UserPool").ignore("DefaultAction", "only the main user pool has one; remove it")
		}
		push(properties, "AdditionalAuthenticationProviders", provider)
	}
	for key, v := range f.pick("IntrospectionConfig OwnerContact QueryDepthLimit ResolverCountLimit Visibility XrayEnabled") {
		properties[key] = v
	}
	properties["Name"], properties["LogConfig"] = firstSet(f.get("Name"), r.id), g.logging()
	properties["Tags"] = tagList(f.at("Tags").m, createdBy("graphqlapi"))
	r.addMain(r.id, "AWS::AppSync::GraphQLApi", properties)

	f.either("SchemaInline", "SchemaUri")
	g.addPart(r.id+"Schema", "GraphQLSchema", f.pick("SchemaInline>Definition SchemaUri>DefinitionS3Location"))
	for _, name := range keys(f.at("ApiKeys").m) {
		g.addPart(r.id+name, "ApiKey", f.at("ApiKeys").open(name, "ApiKeyId Description ExpiresOn").pick("ApiKeyId Description ExpiresOn>Expires"))
	}
	if cache := f.open("Cache", "ApiCachingBehavior! AtRestEncryptionEnabled TransitEncryptionEnabled Ttl! Type!"); cache.exists() {
		g.addPart(r.id+"ApiCache", "ApiCache", copyOf(cache.m))
	}
	if domain := f.open("DomainName", "CertificateArn! Description DomainName!"); domain.exists() {
		r.add(r.id+"DomainName", "AWS::AppSync::DomainName", copyOf(domain.m))
		g.addPart(r.id+"DomainNameApiAssociation", "DomainNameApiAssociation", object{"DomainName": ref(r.id + "DomainName")})
	}
	g.addDataSources()
	g.addFunctions()
	g.addResolvers()
}

// addPart generates a resource that belongs to the API.
func (g *graphQL) addPart(id, kind string, properties object) object {
	properties["ApiId"] = getAtt(g.id, "ApiId")
	made := g.add(id, "AWS::AppSync::"+kind, properties)
	if needs := g.attributes["DependsOn"]; needs != nil {
		made["DependsOn"] = needs
	}
	return made
}

const providerShape = "LambdaAuthorizer:map OpenIDConnect:map Type! UserPool:map"

// provider returns the properties for one way to authorize, and lets AppSync call a function that does so.
func (g *graphQL) provider(f fields) object {
	kind := f.oneOf("Type", "API_KEY", "AWS_IAM", "AWS_LAMBDA", "OPENID_CONNECT", "AMAZON_COGNITO_USER_POOLS")
	for owner, key := range map[string]string{"AWS_LAMBDA": "LambdaAuthorizer", "OPENID_CONNECT": "OpenIDConnect", "AMAZON_COGNITO_USER_POOLS": "UserPool"} {
		if kind == owner && !f.has(key) {
			f.fail(key, "is required when Type is %s; add it", kind)
		} else if kind != owner && kind != "" && f.has(key) {
			f.fail(key, "applies only when Type is %s; remove it, or move it to an item of Additional", owner)
		}
	}
	if function := f.open("LambdaAuthorizer", "AuthorizerResultTtlInSeconds AuthorizerUri! IdentityValidationExpression"); function.has("AuthorizerUri") {
		g.authorizers++
		g.connect(g.id+"ToLambdaAuthConnector"+strconv.Itoa(g.authorizers), function,
			endpoint{kind: "AWS::AppSync::GraphQLApi", values: object{"ResourceId": getAtt(g.id, "ApiId")}},
			endpoint{kind: "AWS::Lambda::Function", values: function.pick("AuthorizerUri>Arn")}, []string{"Write"}, "")
	}
	return f.pick("Type>AuthenticationType LambdaAuthorizer>LambdaAuthorizerConfig OpenIDConnect>OpenIDConnectConfig UserPool>UserPoolConfig")
}

// logging returns the API's LogConfig. All is logged unless the template says otherwise.
func (g *graphQL) logging() object {
	if g.properties.isOff("Logging") {
		return nil
	}
	const names = "CloudWatchLogsRoleArn ExcludeVerboseContent FieldLogLevel"
	config := g.properties.at("Logging").check(names).pick(names)
	config["FieldLogLevel"] = firstSet(config["FieldLogLevel"], "ALL")
	if config["CloudWatchLogsRoleArn"] == nil {
		config["CloudWatchLogsRoleArn"] = g.addServiceRole(g.id+"CloudWatchRole", "appsync", object{
			"ManagedPolicyArns": []any{sub(managedPolicyARN(anyPartition, "service-role/AWSAppSyncPushToCloudWatchLogs"))},
		})
	}
	return config
}
