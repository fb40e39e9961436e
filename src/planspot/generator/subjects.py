"""What symbols depict beyond their class and kind, and the block names that drafters give them."""

from typing import NamedTuple

from planspot.generator.sampling import StyleSampler


class Subject(NamedTuple):
    """An object that has no kind of its own in the taxonomy."""

    class_name: str  # Its ground truth: a class or kind.
    layer_class: str  # The class whose layer many drafters put it on.


SUBJECTS = {
    **dict.fromkeys(
        ("grab_bar", "dispenser", "mirror", "stall_partition", "urinal_screen", "clearance"),
        Subject("other", "fixture"),
    ),
    **dict.fromkeys(("light", "outlet", "diffuser", "sprinkler", "plant", "car"), Subject("other", "other")),
    **dict.fromkeys(("dishwasher", "water_heater"), Subject("appliance", "fixture")),
    **dict.fromkeys(("bidet", "drinking_fountain"), Subject("fixture", "fixture")),
    **dict.fromkeys(("north_arrow", "scale_bar"), Subject("marker", "label")),
    **dict.fromkeys(("mullion", "glazed_panel"), Subject("curtain_wall", "curtain_wall")),
    "ramp": Subject("other", "stair"),
    "threshold": Subject("other", "stair"),
    "wall_fill": Subject("wall", "other"),
    "stall_door": Subject("single_door", "fixture"),
    "vanity": Subject("cabinet", "fixture"),
    "kitchen_sink": Subject("sink", "appliance"),
    "microwave": Subject("appliance", "appliance"),
}

LANGUAGES = ("en", "es", "pt", "de", "fr", "it", "ru", "zh")
# Per subject, kind or class: one group of alternatives per language. Missing languages fall back to English.
_NAMES = {
    "toilet": "Toilet,WC,Water Closet,Toilet-Wall Hung,Commode,EWC,WC Pan|Inodoro,WC,Taza|Bacia,Vaso Sanitario|"
    "WC,Toilette|WC,Cuvette|WC,Vaso|Унитаз|坐便器,马桶",
    "squat_toilet": "Squat Pan,IWC,WC,Orissa Pan|Placa Turca|Bacia Turca|Hock-WC|WC Turc|Turca|Чаша Генуя|蹲便器,蹲坑",
    "urinal": "Urinal,Urinal-Wall Hung,UR|Urinario,Mingitorio|Mictorio|Urinal,Pissoir|Urinoir|Orinatoio|Писсуар|小便器",
    "sink": "Sink,Lavatory,Basin,LAV,WHB,Wash Basin,Sink-Vanity|Lavabo,Lavamanos|Lavatorio,Cuba|Waschtisch,WT|"
    "Lavabo,Vasque|Lavabo|Умывальник,Раковина|洗脸盆,台盆",
    "kitchen_sink": "Sink,Sink Kitchen-Double,Kitchen Sink|Fregadero,Tarja|Pia|Spüle|Evier|Lavello|Мойка|水槽,洗涤盆",
    "bathtub": "Bath,Tub,Bathtub,Tub-Rectangular|Bañera,Tina|Banheira|Badewanne|Baignoire|Vasca|Ванна|浴缸",
    "shower": "Shower,Shower Stall,Shower Tray,SHWR|Ducha,Regadera|Chuveiro,Box|Dusche|Douche|Doccia|Душ|淋浴",
    "stove": "Range,Stove,Cooktop,Hob,Cooker,Range-Gas|Estufa,Cocina|Fogao|Herd,Kochfeld|Cuisinière|Piano Cottura|"
    "Плита|燃气灶",
    "refrigerator": "Refrigerator,Fridge,REF|Nevera,Refrigerador|Geladeira|Kühlschrank|Frigo|Frigorifero|"
    "Холодильник|冰箱",
    "washing_machine": "Washer,Dryer,WM|Lavadora|Maquina de Lavar|Waschmaschine|Lave-linge|Lavatrice|Стиральная|洗衣机",
    "dishwasher": "Dishwasher,DW|Lavavajillas|Lava-louças|Geschirrspüler|Lave-vaisselle|Lavastoviglie|ПММ|洗碗机",
    "water_heater": "Water Heater,HWH,Boiler|Calentador|Aquecedor|Boiler|Chauffe-eau|Caldaia|Бойлер|热水器",
    "microwave": "Microwave,Oven,Range Hood|Microondas,Horno|Forno|Backofen|Four",
    "bidet": "Bidet|Bidé|Bidê|Bidet|Bidet|Bidet|Биде|净身盆",
    "drinking_fountain": "Drinking Fountain,EWC Hi-Lo,Water Cooler|Bebedero|Bebedouro",
    "bed": "Bed,Bed-Queen,Bed-Standard,Double Bed,King,Twin|Cama|Cama|Bett|Lit|Letto|Кровать|床,双人床",
    "sofa": "Sofa,Couch,Armchair|Sofa,Sillon|Sofa,Poltrona|Sofa,Sessel|Canapé|Divano|Диван|沙发",
    "chair": "Chair,Chair-Task,Seat,Stool|Silla|Cadeira|Stuhl|Chaise|Sedia|Стул|椅子",
    "table": "Table,Desk,Table-Dining|Mesa,Escritorio|Mesa|Tisch|Table,Bureau|Tavolo|Стол|桌子",
    "cabinet": "Cabinet,Base Cabinet,Counter Top,Shelf,Bedside,Counter Top w Sink Hole|Mueble|Armario,Bancada|Schrank|"
    "Meuble|Mobile|Тумба|柜子",
    "wardrobe": "Wardrobe,Closet|Closet,Ropero|Guarda-roupa|Schrank|Armoire|Armadio|Шкаф|衣柜",
    "vanity": "Vanity,Vanity Top,Sink Base|Mueble Lavabo|Bancada|Waschtischplatte|Plan Vasque|Mobile|Тумба|台面",
    "grab_bar": "Grab Bar,Toilet Grab Bars,WC Rail,Shower Grab Bar|Barra WC|Barra de Apoio|Haltegriff WC|Barre|"
    "Maniglione|Поручень|扶手",
    "dispenser": "Toilet Paper Holder,Soap Dispenser,Hand Dryer,Toilet Tissue,Bath Towel Bar|Portarrollos|Papeleira|"
    "WC-Rollenhalter|Distributeur|Portarotolo|Сушилка|纸盒",
    "mirror": "Mirror,Lavatory Mirror|Espejo|Espelho|Spiegel|Miroir|Specchio|Зеркало|镜子",
    "stall_partition": "Toilet Partition,Toilet Stall,WC Cubicle|Mampara WC|Divisoria|WC-Trennwand|Cabine WC|Box WC|"
    "Кабина|厕所隔断",
    "stall_door": "Stall Door,Toilet Partition Door,Door|Puerta WC|Porta|WC-Tür|Porte|Porta|Дверь|隔断门",
    "urinal_screen": "Urinal Screen,Urinal Partition|Mampara|Divisoria Mictorio|Schamwand|Séparateur|Divisorio",
    "clearance": "Turning Circle,ADA Clearance,Toilet Clear Floor Space|Giro|Giro PNE|Bewegungsfläche|Giration",
    "light": "Light,Downlight,Troffer,Ceiling Fan,Vanity Light|Luminaria|Luminaria|Leuchte|Luminaire|Lampada|"
    "Светильник|灯",
    "outlet": "Outlet,Switch,Duplex,Range Outlet,Door Bell|Contacto|Tomada|Steckdose|Prise|Presa|Розетка|插座",
    "diffuser": "Diffuser,Supply Grille,Exhaust Fan|Difusor|Difusor|Auslass|Bouche|Diffusore|Диффузор|风口",
    "sprinkler": "Sprinkler,Pendent|Rociador|Sprinkler|Sprinkler|Sprinkler|Sprinkler|Ороситель|喷头",
    "plant": "Tree,Plant,Shrub|Arbol,Planta|Arvore|Baum|Arbre|Albero|Дерево|树",
    "car": "Car,Sedan,SUV|Auto,Coche|Carro|PKW|Voiture|Auto|Машина|汽车",
    "north_arrow": "North Arrow,North|Norte|Norte|Nordpfeil|Nord|Nord|Север|指北针",
    "scale_bar": "Scale Bar,Graphic Scale|Escala|Escala|Maßstab|Echelle|Scala|Масштаб|比例尺",
    "parking_space": "Parking Space,Parking Bay,Stall|Cajon,Plaza|Vaga|Stellplatz|Place|Posto Auto|Машиноместо|车位",
    "door": "Door,DR,Door-Interior|Puerta|Porta|Tür|Porte|Porta|Дверь|门",
    "single_door": "Door,Single-Flush,Door-Passage-Single,DR|Puerta|Porta|Tür|Porte|Porta|Дверь|单扇门",
    "double_door": "Door,Double-Flush,Double Door|Puerta Doble|Porta Dupla|Doppeltür|Porte Double|Porta|Дверь|双扇门",
    "sliding_door": "Sliding Door,Slider,Pocket Door|Puerta Corredera|Porta de Correr|Schiebetür|Porte Coulissante",
    "folding_door": "Bifold,Bifold-4 Panel,Folding Door,Door|Puerta Plegable|Porta Camarao|Falttür|Porte Pliante",
    "rolling_door": "Overhead-Sectional,Garage Door,Rolling Shutter,OHD|Porton|Portao|Rolltor|Porte de Garage",
    "mullion": "Rectangular Mullion,Mullion,Storefront Frame|Montante|Montante|Pfosten|Meneau|Montante|Импост|竖梃",
    "glazed_panel": "System Panel - Glazed,Curtain Panel,Glass|Panel Vidrio|Painel de Vidro|Glaspaneel|Panneau Vitré",
    "pile": "Pile,Bored Pile|Pilote|Estaca|Pfahl|Pieu|Palo|Свая|桩",
    "foundation": "Footing,Pile Cap,Footing-Rectangular|Zapata|Sapata,Bloco|Fundament|Semelle|Plinto|Ростверк|承台",
    "window": "Window,Fixed,Casement,WIN,Double Hung|Ventana|Janela|Fenster|Fenêtre|Finestra|Окно|窗",
    "column": "Column,COL,Post|Columna,Pilar|Pilar|Stütze|Poteau|Pilastro|Колонна|柱",
    "stair": "Stair|Escalera|Escada|Treppe|Escalier|Scala|Лестница|楼梯",
    "lift": "Lift,Elevator|Ascensor|Elevador|Aufzug|Ascenseur|Ascensore|Лифт|电梯",
}
_ANONYMOUS_FORMATS = ("A$C{:08X}", "*U{:d}", "Block{:d}", "{:d}", "G$C{:08X}", "$LIB${:08d}", "Group_{:d}")


def sample_block_name(subject: str, style: StyleSampler) -> str:
    """Return a block name for `subject` in the language and format of a plan. Many names carry no information."""
    rng = style.rng
    # Kinds without names of their own, such as steel_column, end in the name of their class.
    names = _NAMES.get(subject) or _NAMES.get(subject.rpartition("_")[2])
    if not names or not style.sample_occurrence("meaningful block names", 0.7, 0.3, 1):
        pattern = style.get_choice("anonymous format", dict.fromkeys(_ANONYMOUS_FORMATS, 1))
        return pattern.format(rng.getrandbits(31) if "X" in pattern else rng.randrange(1, 2000))
    if rng.sample_bool(0.015):  # A block that was copied and redrawn under its old name.
        names = rng.choice(list(_NAMES.values()))
    language = style.get_choice("block language", dict.fromkeys(LANGUAGES, 1) | {"en": 8})
    groups = dict(zip(LANGUAGES, names.split("|"), strict=False))
    name = rng.choice(groups.get(language if rng.sample_bool(0.85) else "en", groups["en"]).split(","))
    form = style.get_choice("block name format", {"plain": 3, "upper": 3, "lower": 1, "revit": 2, "coded": 1})
    if form == "revit":
        return f"{name} - Type {rng.randint(1, 9)}-{rng.randrange(100_000, 3_000_000)}-Level 1"
    if form == "coded":
        return f"{rng.randrange(1000):03d}_{name.replace(' ', '_')}"
    name += rng.choose("", "", str(rng.randint(1, 20)), " 2D", "_plan")
    return {"plain": name, "upper": name.upper(), "lower": name.lower()}[form]
