package hbksl

// A ground is a reason to keep or reject a value. Of a value's mentions the one
// whose confidence is furthest from one half decides, so the figures rank the
// grounds. They are not fitted probabilities.
type ground struct {
	confidence float64
	reason     string
}

// The grounds to keep a value.
var (
	isCVE         = ground{0.99, "a CVE identifier"}
	inSection     = ground{0.97, "listed under a heading of indicators"}
	inBareList    = ground{0.95, "in a bare list of values"}
	inColumn      = ground{0.93, "its column header marks it"}
	isDefanged    = ground{0.9, "defanged by the author"}
	calledHostile = ground{0.88, "its sentence calls it malicious"}
	byKeySentence = ground{0.85, "the key sentence of its list marks it"}
	hostOfURL     = ground{0.8, "the host of a malicious URL, and itself called the attacker's"}
	bySentence    = ground{0.75, "its sentence describes malicious activity"}
	isHash        = ground{0.72, "a file hash, with nothing said against it"}
	byRelative    = ground{0.7, "on the same site as another indicator"}
	amongHosts    = ground{0.68, "in a list of addresses, with nothing said against it"}
	inSampleLink  = ground{0.66, "in a link to a sample at an analysis service"}
	isPayload     = ground{0.64, "shaped like the address of a payload, gate or hidden service"}
	isPublicIP    = ground{0.62, "a public IP address, with nothing said against it"}
	isInstalled   = ground{0.6, "its sentence says that it is created or written"}
)

// The grounds to reject a value.
var (
	wellKnown     = ground{0.01, "a well-known benign value"}
	sharedHost    = ground{0.01, "a shared host, not a name under it"}
	notRoutable   = ground{0.01, "not the address of a host"}
	isPlaceholder = ground{0.02, "a placeholder"}
	isPublisher   = ground{0.04, "the publisher's own address"}
	calledBenign  = ground{0.07, "the text calls it legitimate"}
	calledVictim  = ground{0.07, "the text calls it a victim or a compromised site"}
	isImitated    = ground{0.09, "the text names it as the one imitated"}
	isProbed      = ground{0.2, "contacted only to test the connection"}
	isVersion     = ground{0.1, "a version or section number"}
	notFileHash   = ground{0.2, "a key, identifier or fingerprint, not a file's hash"}
	onKnownSite   = ground{0.2, "on a well-known site, with no sign of abuse"}
	isReference   = ground{0.2, "a reference or contact address"}
	inRecord      = ground{0.2, "a registry's or provider's, in a WHOIS or DNS record"}
	amongKnown    = ground{0.2, "listed with well-known sites"}
	isReserved    = ground{0.2, "private or reserved, and neither defanged nor listed"}
	stockPath     = ground{0.2, "a standard location of the system"}
	isFileName    = ground{0.3, "a file name, which alone identifies nothing"}
	namesHashed   = ground{0.3, "a file name, given with its hash"}
	isCodeName    = ground{0.35, "reads as a name in code or as two words"}
	leftLive      = ground{0.38, "left live by an author who defangs indicators"}
	onlyHost      = ground{0.4, "the host of a malicious URL, with nothing said of the host itself"}
	isBrand       = ground{0.4, "given as the name or the site of an organisation"}
	isInstitution = ground{0.4, "a government's or university's, and not called malicious"}
	isSilenced    = ground{0.4, "a site that a hosts file blocks"}
	isFragment    = ground{0.42, "the end of a name that is masked or torn"}
	noThreat      = ground{0.45, "in a text that tells of no threat"}
	unsupported   = ground{0.45, "nothing marks it as malicious"}
)
