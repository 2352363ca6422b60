package knowledge

import (
	"strings"
	"sync"
)

// stopWords carry no topic in English, and are not indexed.
var stopWords = wordSet(`a about after again all also am an and any are aren as at be because been before being both but by
can cannot could couldn d did didn do does doesn doing don each either else for from had hadn has hasn have haven having he her here
hers him his how i if im in into is isn it its itself ive just ll m may me might mine must my myself no nor not of on onto or our ours
ourselves re s shall she should shouldn so some such t than that the their theirs them themselves then there these they this those to too
us ve very was wasn we were weren what whats when where whether which while who whom whose why will with won would wouldn you your yours
yourself cant dont doesnt didnt isnt wont`)

// everydayWords are how people talk around their topic. They count for little
// in a question, and are no sign that the documents lack the answer.
var everydayWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(`able above absolutely actually advice afraid afternoon ago ahead allowed almost along alone
already alright although always annoying another answer anybody anymore anyone anything anyway anywhere apparently appear appreciate
around asap ask assist assume away awful back bad basically become behind believe below best better between big bit boss bother brand
bring broke broken came care case certain chance cheers clear clue colleague come completely confused correct couple course coworker
currently dear definitely despite difficulty doubt down during earlier easiest easily easy enough entire especially even evening ever every
everybody everyone everything exactly explain fact fairly far feel few figure finally find fine first fix folks forever found friday friend
frustrating fully gave get getting give given go goes going gone good got gotten great guess guy half handle happen happy hard hardly hear
heard hello help hey hi honestly hope however huge idea imagine important information instead issue keep kept kind kindly knew know last
lately later least leave left less let like likely little long look lot love made make manage many matter maybe mean meant mention mind
moment monday more morning most mostly much nearly need never new next nice night nobody normal normally nothing notice now obviously
off often oh ok okay once one only other otherwise out over own people perhaps person please plain plus point possible possibly pretty
probably problem proper properly put question quick quickly quite rather ready realise realize really reason recently recommend regard
remember resolve right sadly said same saturday saw say see seem seen set several show simple simply since solution solve somebody somehow someone
something sometimes somewhere soon sorry sort special still straight strange struggle stuck stuff suddenly suggest sunday suppose
sure suspect take talk tell thank thanks thing think though thought through thursday till tip today together told tomorrow took totally
tried trouble troubleshoot try tuesday turn under understand unfortunately unless until up upon urgent urgently use usual usually via want way
wednesday week weekend weird well went whatever whenever whole wish within without wonder work worry worth wrong yeah yes yesterday yet`) {
		set[stem(w)] = true
	}
	return set
})

// referringWords point back at what was said before.
var referringWords = wordSet(`it its that this they them their those these there one ones he she his her still else instead same`)

// foreignStopWords are dropped from a question that is in their language.
var foreignStopWords = []func() map[string]bool{
	wordSet(`aber als am auch auf aus bei bin bitte das dass dem den der des die ein eine einem einen einer es fur gibt habe hat ich im ist
kann konnen man mein meine meinem meinen mich mir mit muss nach nicht noch oder sich sie sind soll tun und vom von wann warum was welche wenn wer wie wir wird wo zu zum zur`),
	wordSet(`ai au aux avec c ce cette comment dans de des dois du elle en est et faire faut il j je l la le les ma mes moi mon n ne nous ou par pas
peut peux plus pour pourquoi puis qu quand que quel quelle qui quoi se son sont suis sur un une vous`),
	wordSet(`al como con cual cuando cuanto de debo del donde el en es esta este hacer hago hay he la las lo los mi mis para pero por puedo que quien se si su tengo un una y yo`),
	wordSet(`che come con cosa da del della devo di dove e faccio gli ho il la le mi mia mio non per perche posso qual quando si sono un una`),
	wordSet(`ao com como da de devo do dos e em esta eu faco meu minha na nao o onde os ou para por posso qual quando que se um uma`),
	wordSet(`aan als ben bij dat de die een en er heb het hoe ik kan met mijn moet naar niet om op te van voor waar waarom wanneer wat welke zijn`),
	wordSet(`ar att av de den det en er ett far gor har hur hva hvad hvor hvordan ikke inte jag jeg kan med min mina mitt nar och og om pa ska som til till vad var varfor`),
	wordSet(`ei en etta ja jos kanssa kuinka kun mika miksi milloin mina minun missa mista mita miten mutta olen on onko ovat pitaa saan se tai tama voi voiko voin voinko`),
	wordSet(`co czy dla dlaczego do gdzie jak jaki jest kiedy moge moj moje na nie o sie w z`),
	wordSet(`в где для если и из или к как какои когда ли мне могу можно мое мои моя на не о по почему с у что это я`),
}

// phrasalVerbs are written as two words or one.
var phrasalVerbs = sync.OnceValue(func() map[string]string {
	phrases := map[string]string{"set up": "setup", "setting up": "setup", "back up": "backup", "backed up": "backup", "shut down": "shutdown", "time out": "timeout", "timed out": "timeout", "times out": "timeout"}
	for _, verb := range []string{"log", "logs", "logged", "logging", "sign", "signs", "signed", "signing"} {
		phrases[verb+" in"], phrases[verb+" into"], phrases[verb+" on"], phrases[verb+" out"] = "login", "login", "login", "logout"
	}
	return phrases
})

// synonyms maps a term to others that guides use for the same thing.
var synonyms = sync.OnceValue(func() map[string][]string {
	others := map[string][]string{}
	for group := range strings.SplitSeq(`forgot forgotten forget lost, folder directory dir, email mail, delete remove erase wipe deletion,
laptop computer pc workstation device, phone mobile smartphone device, monitor display screen, wifi wireless wlan, mfa 2fa multifactor twofactor,
cost price billing charge fee pay, big large, biggest largest maximum max limit, smallest minimum small, extend prolong renew extension,
change modify edit update, start begin launch, stop cancel terminate kill, copy transfer upload move, fail failure error crash,
increase raise enlarge expand, reduce decrease shrink, restore recover, restart reboot, app application program software,
simultaneous concurrent, space quota capacity storage, config configuration, admin administrator, docs documentation, info information,
repo repository, db database, vm instance, stuck jam, buy purchase order, holiday vacation, outage downtime, permission rights,
licence license, organisation organization, authorise authorize, colour color, centre center, choose select pick, make create,
show view list check see, find locate, allowed permitted, long duration, old expired`, ",") {
		for a := range strings.FieldsSeq(group) {
			for b := range strings.FieldsSeq(group) {
				others[a] = append(others[a], b)
			}
		}
	}
	stems, s := map[string][]string{}, stemmer{}
	for a, group := range others {
		for _, b := range group {
			stems[s.term(a)] = append(stems[s.term(a)], s.term(b))
		}
	}
	return stems
})

// codeWords are the stems in a question that asks what to type.
var codeWords = wordSet(`command flag option syntax cli variabl paramet path directori hostnam modul`)

var numberWords = wordSet(`one two three four five six seven eight nine ten twelv`)

// units gives the terms that would follow the figure that a question asks for, or nil if it asks for none.
func units(question string, s stemmer) map[string]bool {
	const (
		spans = " second minute min hour h day week month year character "
		sizes = " kb mb gb tb pb kib mib gib tib pib gigabyte terabyte "
		dates = " january february march april june july august september october november december "
	)
	var plain []string
	words(question, func(w word) { plain = append(plain, fold(w.text)) })
	text, wanted := " "+strings.Join(plain, " ")+" ", ""
	for cues, units := range map[string]string{
		"how long,how often,how soon,how quickly,how fast,deadline,time limit,walltime,expire":                         spans,
		"how big,how large,how much,what size,size limit,maximum size,max size,size cap,biggest,largest,quota,a limit": sizes,
		"deadline,what date,when is,when did,when will,when was,until when":                                            dates,
	} {
		for cue := range strings.SplitSeq(cues, ",") {
			if strings.Contains(text, " "+cue+" ") {
				wanted += units
			}
		}
	}
	if _, rest, ok := strings.Cut(text, " how many "); ok {
		counted := strings.Fields(rest)
		wanted += strings.Join(counted[:min(len(counted), 3)], " ")
	}
	if wanted = s.terms(wanted); wanted == "" {
		return nil
	}
	return wordSet(wanted)()
}

func wordSet(list string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for w := range strings.FieldsSeq(list) {
			set[w] = true
		}
		return set
	})
}
