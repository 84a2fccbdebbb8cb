package sam

// addURL generates the function's URL and, for an open one, the permissions that let everyone in.
func (own *target) addURL() {
	config := own.properties.open("FunctionUrlConfig", "AuthType! Cors:map InvokeMode")
	if !config.exists() {
		return
	}
	config.at("Cors").check("AllowCredentials:bool AllowHeaders:list AllowMethods:list AllowOrigins:list ExposeHeaders:list MaxAge:number")
	properties := config.pick("AuthType Cors InvokeMode")
	properties["TargetFunctionArn"] = own.name
	own.add(own.id+"Url", "AWS::Lambda::Url", properties)
	if isCall(config.get("AuthType")) || config.oneOf("AuthType", "AWS_IAM", "NONE") != "NONE" {
		return
	}
	own.permit(own.id+"UrlPublicPermissions", "*", object{"Action": "lambda:InvokeFunctionUrl", "FunctionUrlAuthType": "NONE"})
	own.permit(own.id+"URLInvokeAllowPublicAccess", "*", object{"InvokedViaFunctionUrl": true})
}
