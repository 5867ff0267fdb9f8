"""The commonest words of the languages that share a script. Model-written.

Stop lists are no use for telling languages apart: their lengths differ tenfold, and the long ones hold each
other's words.
"""

FUNCTION_WORDS = {
    "af": "die en van is in het nie te wat op vir met dat om word sy aan ook hy ons deur hulle sal kan was maar "
          "hierdie",
    "az": "və bir bu ilə üçün də da olan ki isə edir görə sonra hər kimi çox daha olaraq deyil var",
    "ca": "de la i el que a en les els per del un una amb és no es al més com dels però aquest aquesta ha són "
          "seva pot hi",
    "cs": "a se v na je že s z o do to pro ve k za by ale jako jsou nebo od po při byl bylo který která které "
          "také jsem není být jak než již jeho podle může",
    "cy": "y yn a i o ar yr mae ac ei gan wedi am bod ond fel gyda hyn yw eu sydd roedd ddim mewn",
    "da": "og i at det er en til på af for med den der de ikke som har et om kan fra var jeg vi skal eller blev "
          "sig ved også efter være hvis ud op nu noget meget hvad denne mig",
    "de": "der die und in den von zu das mit sich des auf für ist im dem nicht ein eine als auch es an werden "
          "aus er hat dass sie nach wird bei einer um am sind noch wie einem über zum oder zur wir ich kann "
          "wurde",
    "en": "the of and to a in is that for it with as was on be by at this are from or an have not you we has "
          "which but will can all their they were about our your more his her i my been how what if no do so "
          "also its who new page home",
    "eo": "la de kaj en estas al por kun ke ne estis pri el kiu sed ĉi tiu aŭ kiel ankaŭ",
    "es": "de la que el en y a los del se las por un para con no una su al es lo como más pero sus le ya o este "
          "ha fue son está entre cuando muy sin sobre también hay puede esta desde",
    "et": "ja on ei et see oli ka kui mis aga või ning oma ta seda siis kes selle nii pole veel mida kuid ole "
          "saab üle vaid kõik",
    "eu": "eta da ez bat du dira ere izan zen dute bere baina edo egin hau beste behar zuen dago",
    "fi": "ja on ei että se oli ovat myös mutta tai kun hän sen joka kuin niin sekä ole tämä jos voi mukaan "
          "kanssa vain ollut olla jälkeen jotka nyt mitä tämän",
    "fr": "de la le et les des en un du une que est pour qui dans a à par plus pas au sur ne se ce il sont avec "
          "ou son aux nous vous cette mais été être l d qu je elle ses peut",
    "ga": "an agus na a ar is le go i ag sa tá ní bhí sé atá seo leis nach chun mar ach níl",
    "gl": "de a o que e en do da un unha os para non con por as no na se é dos das ao máis como ou pero súa foi "
          "polo pola tamén coa",
    "hr": "i je u se na da za su od s a o ne koji iz će što to kao ili sa bi nije ali koje koja biti samo do po "
          "kako nakon može bio još",
    "hu": "a az és hogy nem is egy van meg de el ez csak már vagy volt még mint ha ki be azt kell után szerint "
          "lehet minden nincs amely között",
    "id": "yang dan di dengan untuk dari ini itu tidak dalam pada akan adalah ke juga atau oleh ada dapat "
          "sebagai bisa karena telah anda",
    "is": "og að í á er sem til um við með ekki það var en af fyrir hann eru hefur frá ég því eða þar",
    "it": "di e il la che in a per un è del non una con i le si da della dei al più sono come nel alla anche "
          "gli ma delle ha o lo nella questo essere l dell stato può",
    "la": "et in est non ad cum ut quod qui sed quae ex esse sunt enim autem ab etiam atque vel hoc",
    "lt": "ir yra kad į su iš o bet kaip tai buvo ar nuo per apie savo dėl taip jis iki arba tik gali nėra prie",
    "lv": "un ir ar par no ka uz kas lai to bet arī vai kā nav tā bija pēc tas tiek līdz var tikai šo",
    "mt": "il ta u li fil tal għal minn ma biex huwa din dan jew kien fuq lill mill",
    "nl": "de van het een en in is dat op te voor met zijn niet die aan er om ook als bij door of maar uit naar "
          "wordt worden dan ik je we deze heeft kan werd geen",
    "no": "og i det er på som en til å av for med at har de ikke den om et fra var kan jeg vi skal eller ble "
          "seg ved også etter være hvis ut opp nå noe mye hva denne meg ikkje",
    "pl": "w i na z się nie do to że jest o a jak po od przez za co ale dla są czy oraz tym jego lub może być "
          "tak który które tylko został już",
    "pt": "de a o que e do da em um para é com não uma os no se na por mais as dos como mas foi ao das tem à "
          "seu sua ou ser são está também pelo pela você pode",
    "ro": "de și şi în a la cu o pe din care un este nu să se mai pentru că au al ale fost sau sunt prin ca lui "
          "dar după poate acest",
    "sk": "a sa v na je že s z o do to pre vo k za by ale ako sú alebo od po pri bol bolo ktorý ktorá ktoré aj "
          "som nie byť už jeho podľa môže",
    "sl": "in je v na se za da so z s ki pa ne tudi bi po iz kot ali bo od pri ni to lahko še sem ter med kar bil",
    "sq": "të e në dhe i me për që një nga është se do më u nuk ka si së janë por ose",
    "sv": "och i att det som en på är av för med till den har de inte om ett var jag från vi kan så men eller "
          "sig ska också efter vid när vara detta finns",
    "sw": "na ya wa kwa katika ni za la kuwa cha kama hiyo ili lakini hii au kutoka vya pia",
    "tl": "ang ng sa na mga at ay para hindi ito si ko siya niya kung may isang din ako",
    "tr": "ve bir bu da de için ile çok olarak daha en ne gibi olan her ama sonra kadar var ise veya değil mi "
          "ya göre yok",
    "vi": "và của là có các được trong không một cho với những người này để đã khi đến từ về cũng như",
    "be": "і у ў на з не да што як па ад гэта для але або быў яго пры таксама які калі",
    "bg": "на и в да се за от с е не че са по като ще това към си или който която които при след може този със "
          "във беше",
    "mk": "на и во да се за од со е не што ќе го по како дека ги или кој која кои ова при може овој беше",
    "ru": "и в не на с что по а как это к из для о от он за то но или его же при все был была были только также "
          "если быть уже чтобы может",
    "sr": "и је у се на да за су од са а о не који из ће што то као или би није али које која бити само може био још",
    "uk": "і в у на з не що та до за як це для від по а про його або але був було також який яка які при є й із "
          "може якщо",
    "ar": "في من على أن إلى عن مع التي هذا الذي ما لا هذه أو كان بعد بين قد كل لم غير",
    "fa": "و در به از که این را با است برای آن یک می شود های شده ها بر تا یا نیست",
    "ur": "کے میں کی ہے اور سے کا کو نے پر ہیں کہ یہ بھی نہیں ایک تھا",
    "hi": "के में है की और से का को पर हैं ने यह एक भी नहीं लिए था",
    "mr": "आहे आणि या व हे आहेत नाही तर मध्ये होते ही करा",
    "ne": "र छ मा पनि हो छन् गर्न लागि भएको यो गरेको छैन",
}  # fmt: skip

# Letters beyond the basic alphabet of the script. A language that lacks a text's letters is unlikely.
SPECIAL_LETTERS = {
    "af": "éèêëïôû", "az": "çəğıöşü", "ca": "àçéèíïóòúü", "cs": "áčďéěíňóřšťúůýž", "cy": "âêîôûŵŷï", "da": "æøåé",
    "de": "äöüß", "eo": "ĉĝĥĵŝŭ", "es": "áéíñóúü", "et": "äöõüšž", "eu": "ñ", "fi": "äö", "fr": "àâçéèêëîïôœùû",
    "ga": "áéíóú", "gl": "áéíñóú", "hr": "čćđšž", "hu": "áéíóöőúüű", "is": "áðéíóúýþæö", "it": "àèéìòù",
    "lt": "ąčęėįšųūž", "lv": "āčēģīķļņšūž", "mt": "ċġħżà", "nl": "éëï", "no": "æøåé", "pl": "ąćęłńóśźż",
    "pt": "áàâãçéêíóôõú", "ro": "ăâîșțşţ", "sk": "áäčďéíĺľňóôŕšťúýž", "sl": "čšž", "sq": "çë", "sv": "åäöé",
    "tr": "çğıöşüâ", "vi": "àáâãèéêìíòóôõùúýăđĩũơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỷỹ",
    "be": "ёійўыьэюя", "bg": "йщъьюя", "kk": "әғқңөұүһіыэяй", "mk": "ѓѕјљњќџ", "ru": "ёйщыьэюя", "sr": "ђјљњћџ",
    "uk": "ґєіїйщьюя", "ar": "ةكيىإأ", "fa": "پچژگکی", "ur": "پچژگکیٹڈڑںھہے",
}  # fmt: skip
